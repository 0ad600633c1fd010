"""Where the gradebook is, and the one thing that `grade` asks of it before SQLAlchemy has loaded."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from autograder.results import Outline, load


def gradebook_path(course: str | Path) -> Path:
    return Path(course).absolute() / "grades.db"


def stored_outline(path: Path, assignment: str, tests: str) -> Outline | None:
    """The outline last found for this version of the tests. Opening the gradebook reports a file that is unusable."""
    query = "SELECT outline FROM outlines WHERE assignment = ? AND tests = ? ORDER BY id DESC LIMIT 1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=60)) as connection:
            row = connection.execute(query, (assignment, tests)).fetchone()
        return load(row[0], Outline) if row else None
    except (sqlite3.Error, ValueError):
        return None
