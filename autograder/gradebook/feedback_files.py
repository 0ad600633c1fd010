"""What the gradebook knows of feedback files: where they lie, what they reveal and where they link to."""

from __future__ import annotations

import json
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

from autograder.files import OutputFolder
from autograder.gradebook.book import Gradebook

_FOLDERS, _ADDRESS = "feedback/folders", "feedback/address"
_REVEALED = "feedback/revealed/"  # with an assignment's name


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


def remember_revealing(book: Gradebook, assignment: str) -> None:
    """Note that pages with hidden cases have been written."""
    book.documents.put(_REVEALED + assignment, b"yes")


def was_revealed_in_files(book: Gradebook, assignment: str) -> bool:
    return book.documents.get(_REVEALED + assignment) is not None


def remember_site_address(book: Gradebook, url: str) -> None:
    """Note where students reach the web app, for the links in their files."""
    if (address := url.rstrip("/")) != site_address(book):
        book.documents.put(_ADDRESS, address.encode())


def site_address(book: Gradebook) -> str:
    return (book.documents.get(_ADDRESS) or b"").decode()


def _folders(book: Gradebook) -> list[Path]:
    """The course's own feedback/ comes first."""
    others = json.loads(book.documents.get(_FOLDERS) or "[]")
    return [(book.database.path.parent / "feedback").resolve(), *map(Path, others)]
