"""Everything that is kept about a class, and the final grade that follows from it. Start at `book.Gradebook`.

Nothing is imported here, so that `model`, `policy`, `times` and `location` load without SQLAlchemy.
"""
