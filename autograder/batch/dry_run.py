"""A dry run is a real run on a copy of the gradebook, so it cannot disagree with one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.gradebook.book import Gradebook
from autograder.gradebook.store.location import copy_database, gradebook_path


@contextmanager
def scratch_copy(course: str | Path) -> Iterator[Gradebook]:
    """A private copy of the course's gradebook, or a new one if it has none. It is deleted afterwards."""
    with TemporaryDirectory(prefix="autograder-") as folder:
        if gradebook_path(course).exists():
            with Gradebook(course) as book:
                copy_database(book.database.path, gradebook_path(folder))
        with Gradebook(folder, create=True) as copy:
            yield copy
