"""A Gradescope autograder: `bundle` writes the zip, and `run` is what its scripts call in the container."""
