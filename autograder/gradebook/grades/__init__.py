"""Computing final grades from the records."""
