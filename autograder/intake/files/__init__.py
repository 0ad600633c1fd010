"""Finding each student's files in folders and archives, within the size limits.

A folder and a zip are both a `FileTree`, and everything else works on that, so the two cannot be read differently.
"""
