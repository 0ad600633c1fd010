"""The program kind of assignment: starter files in assignments/<name>/, solved files and tests in solutions/<name>/."""
