"""The SQLite file and its tables."""
