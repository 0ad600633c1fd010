"""One script for each version of the gradebook's tables, oldest first."""
