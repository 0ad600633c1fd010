"""Finding each student's files in a folder of submissions."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from autograder.course.model import Files
from autograder.errors import AutograderError, UnclearSubmission
from autograder.intake.files import limits, timestamps
from autograder.intake.files.archives import Archive, is_zip
from autograder.intake.files.limits import Budget, is_clutter, not_followed, past_limit
from autograder.intake.model import Submission

# The last three cannot be graded, but whoever handed one in must be held rather than counted as missing.
_HANDED_IN = (".ipynb", ".py", ".zip", ".pdf", ".html", ".docx")
_COPY_SUFFIX = re.compile(r"( ?\(\d+\)| (- )?copy( \d+)?)$")
_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)


def find_submissions(folder: Path, assignment: str) -> Iterator[Submission]:
    """Each student's submission, sorted by student and read only when it is reached."""
    return (read_submission(student, paths) for student, paths in list_students(folder, assignment).items())


def list_students(folder: Path, assignment: str) -> dict[str, list[Path]]:
    """Who handed in, sorted, with the paths to give to `read_submission`. No file is opened."""
    try:
        entries = [entry for entry in _entries(folder) if not entry.name.startswith(".")]
    except OSError as error:
        raise AutograderError(f"Cannot read {folder}: {error.strerror}. Name the folder of submissions.") from None
    own = {e.name: _assignment_folders(e, assignment) for e in entries if e.is_dir(follow_symlinks=False)}
    by_assignment = folder.resolve().name == "submitted" or _is_sorted_by_assignment(list(own.values()))
    found: dict[str, list[Path]] = {}
    for entry in entries:
        student, paths = entry.name, [Path(entry)]
        if entry.name.lower().endswith(_HANDED_IN) and entry.name not in own and entry.name != "index.html":
            student = paths[0].stem
        elif own.get(entry.name):
            paths = own[entry.name]
        elif entry.name in own:
            if by_assignment and _holds_only_other_assignments(entry, assignment, any(own.values())):
                continue
        elif not entry.is_symlink() or entry.is_file():
            continue
        found.setdefault(_text(student), []).extend(paths)
    return dict(sorted(found.items()))


def read_submission(student: str, paths: Sequence[Path]) -> Submission:
    """The student's files and folders as one submission. What cannot be taken in becomes its `problem`."""
    submission = Submission(student, {})
    try:
        budget = Budget()
        for path in paths:
            files = _read(path, budget)
            stamp = files.pop(next((name for name in files if name.lower() == timestamps.FILE_NAME), ""), b"")
            if len(paths) > 1 and path.is_dir():
                files = {f"{_text(path.name)}/{name}": data for name, data in files.items()}
            submission.files |= files
            times = filter(None, [submission.submitted_at, timestamps.read_timestamp(stamp)])
            submission.submitted_at = max(times, default=None)
        if len(submission.files) == 1:
            [(name, data)] = submission.files.items()
            if is_zip(name):
                with Archive(data, name) as archive:
                    archive.check()
    except UnclearSubmission as error:
        submission.problem = str(error)
    except OSError as error:
        submission.problem = (
            f"Cannot read {_text(str(error.filename))}: {error.strerror}. Put it right and grade again."
        )
    return submission


def _assignment_folders(student: os.DirEntry[str], assignment: str) -> list[Path]:
    try:
        folders = [entry for entry in _entries(student) if not entry.is_file(follow_symlinks=False)]
    except OSError:
        return []
    return [Path(e) for e in folders if assignment.casefold() in _spellings(_text(e.name).casefold())]


def _is_sorted_by_assignment(own: list[list[Path]]) -> bool:
    """As opposed to a folder for one assignment, where a few students happen to have a subfolder of its name."""
    is_common = 2 * sum(map(bool, own)) >= len(own)
    return is_common or any(os.path.lexists(path / timestamps.FILE_NAME) for paths in own for path in paths)


def _spellings(name: str) -> tuple[str, str]:
    return name, _COPY_SUFFIX.sub("", name)


def _holds_only_other_assignments(student: os.DirEntry[str], assignment: str, others_have_it: bool) -> bool:
    try:
        entries = _entries(student)
    except OSError:
        return False  # reading it will name the cause
    folders = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
    if not folders:
        return others_have_it and not entries
    return not any(entry.name.lower().endswith(_HANDED_IN) for entry in entries) and not any(
        os.path.lexists(Path(entry, f"{assignment}.ipynb")) for entry in folders
    )


def _read(path: Path, budget: Budget) -> Files:
    """Everything is listed and charged before anything is read."""
    if path.is_symlink():
        raise not_followed(_text(path.name))
    listed = list(_walk(path, "", budget)) if path.is_dir() else [_accept(path, _text(path.name), budget)]
    files = {}
    for name, file, size in listed:
        with open(file, "rb", opener=lambda file, flags: os.open(file, flags | _NO_FOLLOW)) as stream:
            files[name] = stream.read(size)
    return files


def _walk(folder: os.PathLike[str], prefix: str, budget: Budget) -> Iterator[tuple[str, os.PathLike[str], int]]:
    if prefix.count("/") > limits.MAX_FOLDER_DEPTH:
        raise past_limit(f"{prefix} is deeper than the limit of {limits.MAX_FOLDER_DEPTH} folders")
    for entry in _entries(folder):
        name = prefix + _text(entry.name)
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry, f"{name}/", budget)
        else:
            yield _accept(entry, name, budget)


def _accept(file: Path | os.DirEntry[str], name: str, budget: Budget) -> tuple[str, os.PathLike[str], int]:
    if file.is_symlink():
        raise not_followed(name)
    if not file.is_file():
        raise not_followed(name, "is a pipe, socket or device")
    size = file.stat().st_size
    budget.charge(name, size)
    return name, file, size


def _entries(folder: os.PathLike[str]) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted((entry for entry in entries if not is_clutter(entry.name)), key=lambda entry: entry.name)


def _text(name: str) -> str:
    """A file name that can be stored, and is the same from a Mac."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))
