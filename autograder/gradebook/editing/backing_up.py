"""Backups of the gradebook."""

from __future__ import annotations

from pathlib import Path

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.store.location import copy_database


def backup(file: str | Path, *, course: str | Path = ".") -> Path:
    """Write a whole, consistent copy of the gradebook to a new file. It is safe while others use the gradebook."""
    file = Path(file)
    with Gradebook(course) as book:
        if file.is_dir():
            raise AutograderError(f"{file} is a folder. Name the file to write, such as {file / 'grades-backup.db'}.")
        if file.exists() or file.is_symlink():
            raise AutograderError(f"{file} already exists, so it will not be overwritten. Choose another name.")
        file.parent.mkdir(parents=True, exist_ok=True)
        with book.database.connect():  # which puts a full disk, or a damaged file, into words
            copy_database(book.database.path, file)
    return file
