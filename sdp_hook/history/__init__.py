"""Which commits are fixes, who wrote each line, and files across renames."""
