"""Where feedback pages were written, so that they can be removed when they no longer show a student's own work."""

from __future__ import annotations

import json
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from autograder.files import OutputFolder
from autograder.gradebook.book import Gradebook

_FOLDERS = "feedback/folders"


def page_name(assignment: str, student: str) -> str:
    """The page's path within a feedback folder. An id is any text, and must stay one folder of its own."""
    name = "".join(quote(letter, safe="") if letter in '%/\\:*?"<>|' or letter < " " else letter for letter in student)
    return f"{'%2E' + name[1:] if name.startswith('.') else name}/{assignment}.html"


def remember_folder(book: Gradebook, folder: Path) -> None:
    """Note a folder that pages are written to."""
    if folder.resolve() not in (known := _folders(book)):
        book.documents.put(_FOLDERS, json.dumps([str(path) for path in (*known[1:], folder.resolve())]).encode())


def remove_pages(book: Gradebook, assignment: str, students: Collection[str]) -> list[Path]:
    """Delete these students' pages wherever we wrote them, and return those deleted. An edited page is left alone."""
    names, removed = {page_name(assignment, student) for student in students}, []
    for path in _folders(book):
        if any((path / name).is_file() for name in names):
            with OutputFolder(path) as folder:
                ours = set(folder.written())
                folder.prune(keep=ours - names)
            removed += [path / name for name in sorted(ours & names)]
    return removed


def _folders(book: Gradebook) -> list[Path]:
    """The course's own feedback/ comes first."""
    others = json.loads(book.documents.get(_FOLDERS) or "[]")
    return [(book.database.path.parent / "feedback").resolve(), *map(Path, others)]
