"""The jobs, usable as a library: train, rank, explain; and the store."""
