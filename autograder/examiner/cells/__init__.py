"""What lets an nbgrader test cell run in the examiner as if it were in the student's notebook."""
