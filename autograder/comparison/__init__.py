"""Grading one assignment both here and with the tool that it was written for, to see where the scores differ."""
