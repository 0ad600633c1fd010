"""Where the gradebook is, and the one thing that `grade` asks of it before SQLAlchemy has loaded."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from autograder.results import Outline, load


def gradebook_path(course: str | Path) -> Path:
    return Path(course).absolute() / "grades.db"


def address(path: Path) -> str:
    """For `sqlite3.connect(..., uri=True)`. SQLite cannot make its side files in a read-only folder.

    Where they are absent nobody is using the gradebook and nobody can start to, so it is read without them.
    """
    is_frozen = not os.access(path.parent, os.W_OK) and not any(
        path.with_name(f"{path.name}-{side}").exists() for side in ("wal", "journal")
    )
    return f"{path.as_uri()}?immutable=1" if is_frozen else str(path)


def stored_outline(path: Path, assignment: str, tests: str) -> Outline | None:
    """The outline last found for this version of the tests. Opening the gradebook reports a file that is unusable."""
    query = "SELECT outline FROM outlines WHERE assignment = ? AND tests = ? ORDER BY id DESC LIMIT 1"
    if not path.exists():
        return None
    try:
        with closing(sqlite3.connect(address(path), uri=True, timeout=60)) as connection:
            row = connection.execute(query, (assignment, tests)).fetchone()
        return load(row[0], Outline) if row else None
    except (sqlite3.Error, ValueError):
        return None
