"""The one reader of Python text: statements, names, stubs and tokens."""
