"""Reading, checking, generating and fetching items."""
