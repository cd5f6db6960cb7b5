"""Generated items for the actions task."""
