"""Predict which files and changes will need a fix, from a repository's own history."""
