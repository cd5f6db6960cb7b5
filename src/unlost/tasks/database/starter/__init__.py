"""The generators of the starter items."""
