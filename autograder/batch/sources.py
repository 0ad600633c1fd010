"""Taking a folder or an LMS download into the gradebook."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from msgspec import Struct

from autograder.course.model import Assignment
from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import HandIn
from autograder.gradebook.times import parse_zone
from autograder.intake import list_students, read_submission
from autograder.intake.files.limits import is_clutter
from autograder.lms.download.members import refuse_download_as_folder


class Intake(Struct):
    students: list[str] | None = None  # the ids of those asked for
    unmatched: list[str] = []  # work that belongs to nobody yet
    notes: list[str] = []
    is_empty: bool = False


def take_in(
    book: Gradebook,
    assignment: Assignment,
    source: Path | None,
    students: Collection[str] | None,
    timezone: str,
    run: Callable[[], int],
) -> Intake:
    if source is None:
        return Intake(_chosen(book, students, ()))
    if source.is_dir():
        return _from_folder(book, assignment.name, source, students, run)
    zone = timezone or book.policy(assignment.name).timezone or book.usual_timezone()
    return _from_download(book, assignment, source, students, zone, run)


def _chosen(book: Gradebook, asked: Collection[str] | None, present: Collection[str]) -> list[str] | None:
    if asked is None:
        return None
    return sorted({text if text in present else book.students.find(text) for text in asked})


def _from_folder(
    book: Gradebook, name: str, folder: Path, students: Collection[str] | None, run: Callable[[], int]
) -> Intake:
    listed = list_students(folder, name)
    known = set(book.class_of(name))
    directory = cache(book.students.directory)  # it is large, and most folders are named by id
    refuse_download_as_folder(folder)
    paths: dict[str, list[Path]] = defaultdict(list)
    intake, renamed = Intake(is_empty=not listed), []
    for label, theirs in listed.items():
        matches = [label] if label in known else directory().matches(label) or [label]
        if len(matches) > 1:
            intake.unmatched.append(f"{label} could be {' or '.join(matches)}. Rename it to one of these ids.")
            continue
        paths[matches[0]] += theirs
        if matches[0] != label:
            renamed.append(f"{label} is {matches[0]}")
    if renamed:
        intake.notes.append(f"Matched to the roster by another of their ids: {_some(renamed)}.")
    used = {path.name for theirs in listed.values() for path in theirs}
    others = (entry for entry in folder.iterdir() if entry.name not in used and entry.name not in listed)
    if strays := sorted(e.name for e in others if e.name[0] != "." and not is_clutter(e.name) and e.is_file()):
        intake.notes.append(f"Left out, since they are not submissions: {_some(strays)}.")
    intake.students = _chosen(book, students, paths)
    wanted = paths if intake.students is None else [student for student in intake.students if student in paths]
    source = str(folder.resolve()).encode(errors="replace").decode()
    book.attempts.take_in(name, (HandIn(read_submission(s, paths[s]), source=source) for s in wanted), run)
    return intake


def _from_download(
    book: Gradebook,
    assignment: Assignment,
    file: Path,
    students: Collection[str] | None,
    timezone: str,
    run: Callable[[], int],
) -> Intake:
    from autograder.lms.download.reading import open_download

    if file.suffix.lower() in (".ipynb", ".py"):
        raise AutograderError(f"{file} is one submission. Put it in a folder as <student>{file.suffix}, and name that.")
    expected = [*(template.name for template in assignment.templates), *assignment.editable]
    zone = parse_zone(timezone) if timezone else None
    with open_download(file, assignment.name, book, timezone=zone, expected=expected) as download:
        download.record(book)
        chosen = _chosen(book, students, {attempt.student for attempt in download.attempts})
        source = file.name.encode(errors="replace").decode()
        hand_ins = (
            HandIn(download.read(attempt), attempt.late, attempt.group, source)
            for attempt in download.attempts
            if chosen is None or attempt.student in chosen
        )
        book.attempts.take_in(assignment.name, hand_ins, run)
        return Intake(chosen, [*download.namesakes, *download.unmatched], list(download.notes))


def _some(texts: list[str]) -> str:
    return ", ".join(texts[:5]) + (f" and {len(texts) - 5} more" if texts[5:] else "")
