"""The search for a small input, which is no hidden test, on which a student's code and the reference differ."""
