"""The notebook kind of assignment: a template in assignments/<name>/, with pytest files in solutions/<name>/."""
