"""How much one student may hand in, the clutter that does not count, and the holds that files can cause."""

from __future__ import annotations

from collections.abc import Iterable

from autograder.course import findings
from autograder.errors import UnclearSubmission

MB = 1024 * 1024
MAX_FILE_BYTES = 100 * MB
MAX_TOTAL_BYTES = 250 * MB  # on disk, and again once archives are expanded
MAX_FILES = 5000
MAX_ARCHIVE_DEPTH = 3
MAX_FOLDER_DEPTH = 20
MAX_LISTED_DEPTH = 40  # of a whole class's folder or zip
MAX_SOURCE_BYTES = 20 * MB  # of a script, or of the cells of a notebook without their outputs
MAX_CANDIDATES = 100  # notebooks, and again scripts

_CLUTTER = frozenset(
    {
        *("__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".autograder-release.json"),
        *(".ipynb_checkpoints", ".virtual_documents", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"),
        *(".git", ".idea", ".vscode", ".venv", "venv", "site-packages", "node_modules"),
        *(".OTTER_LOG", "__zip_filename__"),
    }
)


def is_clutter(name: str) -> bool:
    """Whether a file or folder of this name was left by an editor or operating system."""
    return name in _CLUTTER or name.startswith(("._", ".~", "~$", ".Trash")) or name.endswith(".otter")


class Budget:
    """Charged for each file before it is read."""

    def __init__(self) -> None:
        self._files = 0
        self._bytes = 0

    def charge(self, name: str, size: int) -> None:
        self._files += 1
        self._bytes += size
        if size > MAX_FILE_BYTES:
            raise past_limit(f"{name} is larger than the limit of {MAX_FILE_BYTES // MB} MB for one file")
        if self._bytes > MAX_TOTAL_BYTES:
            raise past_limit(f"With {name}, the files are larger than the limit of {MAX_TOTAL_BYTES // MB} MB in all")
        if self._files > MAX_FILES:
            raise past_limit(f"With {name}, there are more than the limit of {MAX_FILES} files")


def check_depth(path: str, shown_as: str) -> None:
    if path.count("/") > MAX_FOLDER_DEPTH:
        raise past_limit(f"{shown_as} is deeper than the limit of {MAX_FOLDER_DEPTH} folders")


def past_limit(cause: str) -> UnclearSubmission:
    return UnclearSubmission(
        f"{cause}.",
        "Remove what the assignment does not need, and grade again.",
        browser="Remove what the assignment does not need, and use “Upload their file”.",
        student="Remove what the assignment does not need, and hand in again.",
    )


def not_followed(name: str, what: str = "is a link") -> UnclearSubmission:
    return UnclearSubmission(
        f"{name} {what}, which is never followed.",
        "Put an ordinary file in its place.",
        student="Put an ordinary file in its place, and hand in again.",
    )


def same_name(path: str) -> UnclearSubmission:
    return UnclearSubmission(
        f"There are two different files named {path}.",
        "Keep the one to grade.",
        student="Hand in only one of them.",
    )


def different_versions(paths: Iterable[str], name: str) -> UnclearSubmission:
    return UnclearSubmission(
        f"{listed(paths)} are different versions of {name}.",
        "Keep the one to grade and remove the rest, or pick it in review.",
        browser="Press “Grade this file” beside the one that should count.",
        student="Hand in only the one that should be graded.",
    )


def listed(paths: Iterable[str]) -> str:
    """At most five names, as a sentence lists them."""
    names = list(paths)
    if len(names) > 5:
        names[4:] = [f"{len(names) - 4} more"]
    return findings.listed(names)
