"""The gradebook as a file: where it is, how it is opened, and how it is copied."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path


def gradebook_path(course: str | Path) -> Path:
    return Path(course).absolute() / "grades.db"


def address(path: Path) -> str:
    """What to give `sqlite3.connect(..., uri=True)`.

    SQLite cannot make its side files in a read-only folder. If they are absent there, nobody is using the gradebook
    and nobody can start to, so it is safe to read it as a file that never changes.
    """
    is_frozen = not os.access(path.parent, os.W_OK) and not any(
        path.with_name(f"{path.name}-{side}").exists() for side in ("wal", "journal")
    )
    return f"{path.as_uri()}?immutable=1" if is_frozen else str(path)


def create_private(path: Path) -> None:
    """Make sure that the file exists and only its owner can read it. SQLite gives its side files the same mode."""
    with suppress(FileExistsError):  # an existing file is not opened, since closing it would drop SQLite's locks
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    if path.stat().st_mode & 0o077:
        with suppress(OSError):  # not ours to change, or a file system without modes
            path.chmod(0o600)


def copy_database(path: Path, target: Path) -> None:
    """Copy all that has been committed, side files included, into one private file. It appears whole or not at all."""
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    create_private(draft)
    try:
        with closing(sqlite3.connect(address(path), uri=True)) as source, closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")  # so that reading the copy makes no side files
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def back_up_beside(path: Path, label: str) -> Path:
    """Copy the gradebook to `grades.db.<label>-<time>.bak`."""
    backup = path.with_name(f"{path.name}.{label}-{datetime.now():%Y%m%d-%H%M%S-%f}.bak")
    copy_database(path, backup)
    return backup
