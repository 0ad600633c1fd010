"""Compares sealed grading with plain Python on generated tests and honest answers. See `__main__` for the command."""
