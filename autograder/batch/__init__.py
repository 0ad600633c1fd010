"""Jobs over a whole class, which join submissions, the grader and the gradebook."""
