"""Grading one submission: the examiner that holds the tests, and the invigilator that watches it and the candidate."""
