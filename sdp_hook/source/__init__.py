"""Which files count; their tokens, fingerprints and metrics."""
