"""Matching a student's cells to the template's, and restoring what is missing."""
