"""The forward test and its baselines."""
