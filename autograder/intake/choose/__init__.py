"""Choosing which of a student's files answers each template, and what lies beside it."""
