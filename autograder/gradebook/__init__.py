"""Everything that is kept about a class, and the final grades that follow from it. Start at `book.Gradebook`.

From the bottom up: `model` and `policy` are plain data, `store/` is the SQLite file, `grades/` computes grades, `edit`
checks changes, `book` joins those, `plans` shows, applies and undoes large changes, and `editing/` holds the commands.
"""
