"""Features, the kernel, prediction, fitting and measures."""
