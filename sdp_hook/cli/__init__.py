"""A file per command: read options, call one function, hand the result to output."""
