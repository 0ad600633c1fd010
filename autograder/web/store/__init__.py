"""The web app's own records, which it keeps in the gradebook's file."""
