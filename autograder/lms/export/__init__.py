"""Grades and feedback as files to upload."""
