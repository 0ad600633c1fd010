"""Changing the records, with a who, when and why for each change."""
