"""Turn single-turn items into sharded ones: draft, check, verify, review. Start with `pipeline`."""
