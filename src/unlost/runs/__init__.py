"""A run: its options, its plan, the runner, and the store that makes it resumable."""
