"""Finding each student's files in folders and zips, within the size limits."""
