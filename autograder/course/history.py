"""What was released before, so that a cell which the instructor has since corrected is not taken for a student's edit.

Each release leaves one small file in `solutions/<name>/.released/`, which belongs in version control with the course.
So does a release that another tool made, as soon as we see it: that tool will overwrite it without a trace.
"""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.course.kind import Kind
from autograder.course.model import Assignment, Role, Template, TemplateCell
from autograder.course.notebooks import RawCell, read_notebook
from autograder.errors import AutograderError
from autograder.pysource.lexical import python_text

FOLDER = ".released"
_FOUND = "found-"  # begins the name of the record of a release that we did not make
_MAX_STARTER_BYTES = 2**20
_Release = dict[str, tuple[TemplateCell, ...]]  # the cells of each notebook by its name; a starter file is one cell


def remember_release(course: Path, name: str, folder: Path, starters: Collection[str], *, is_ours: bool) -> None:
    """Record the notebooks and starter files of the release in `folder`. Doing so again changes nothing."""
    _record(course, name, _read(folder, starters), is_ours)


def with_earlier_releases(assignment: Assignment, kind: Kind) -> Assignment:
    """The assignment, with the earlier versions of its templates and starter files."""
    on_disk = _read(kind.released_folder(assignment.name), assignment.editable)
    with suppress(OSError):  # a course that is read-only can still be graded
        _record(kind.course, assignment.name, on_disk, is_ours=False)
    records = sorted((kind.course / "solutions" / assignment.name / FOLDER).glob("*.json"))
    releases = [*map(_load, records), on_disk]

    def with_earlier(template: Template) -> Template:
        versions = {_texts(template.cells): template.cells}
        for release in releases:
            notebooks = [cells for name, cells in release.items() if name.endswith(".ipynb")]
            was_renamed = len(notebooks) == len(assignment.templates) == 1
            if cells := notebooks[0] if was_renamed else release.get(template.name):
                versions.setdefault(_texts(cells), cells)
        return replace(template, earlier=tuple(sorted(list(versions.values())[1:], key=_texts)))

    starters = {}
    for name in sorted(assignment.files.keys() & assignment.editable):
        texts = {release[name][0].source for release in releases if name in release and not name.endswith(".ipynb")}
        if earlier := texts - {python_text(assignment.files[name])}:
            starters[name] = tuple(sorted(earlier))
    is_all_ours = bool(records) and not any(path.name.startswith(_FOUND) for path in records)
    return replace(
        assignment,
        templates=tuple(map(with_earlier, assignment.templates)),
        earlier_starters=starters,
        has_unknown_releases=not is_all_ours and (kind.has_own_release_tool or bool(records)),
    )


def _record(course: Path, name: str, release: _Release, is_ours: bool) -> None:
    data = msgspec.json.format(msgspec.json.encode(release), indent=1) + b"\n"
    ours = course / "solutions" / name / FOLDER / f"{hashlib.sha256(data).hexdigest()[:16]}.json"
    path = ours if is_ours else ours.with_name(_FOUND + ours.name)
    if release and not ours.exists() and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
        draft.write_bytes(data)
        draft.replace(path)


def _load(path: Path) -> _Release:
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Release)
    except msgspec.DecodeError as error:
        raise AutograderError(
            f"{path}, the record of an earlier release, is damaged ({error}).",
            "Restore it from version control, or delete it if nobody downloaded that release.",
        ) from None


def _read(folder: Path, starters: Collection[str]) -> _Release:
    release = {}
    for path in sorted(folder.glob("*.ipynb")):
        with suppress(AutograderError, OSError):  # nobody can have worked in it
            cells = read_notebook(path.read_bytes(), path.name)
            release[path.name] = tuple(_cell(*pair) for pair in enumerate(cells))
    for name in sorted(starters):
        path = folder / name
        if path.suffix != ".ipynb" and path.is_file() and path.stat().st_size <= _MAX_STARTER_BYTES:
            release[name] = (TemplateCell(name, Role.ANSWER, "code", python_text(path.read_bytes())),)
    return release


def _texts(cells: tuple[TemplateCell, ...]) -> tuple[str, ...]:
    return tuple(cell.source for cell in cells)


def _cell(position: int, cell: RawCell) -> TemplateCell:
    """A question is recorded only where it is marked by hand, which is all that reading an old copy needs to know."""
    marks, is_code = cell.nbgrader, cell.kind == "code"
    identity = str(marks.get("grade_id") or cell.id or f"cell-{position}")
    if marks.get("solution"):
        role = Role.ANSWER
    elif is_code:
        role = Role.TEST if marks.get("grade") else Role.TRY_IT if "try-it" in cell.tags else Role.GIVEN
    else:
        role = Role.TEXT
    is_manual = marks.get("task") or (role is Role.ANSWER and (marks.get("grade") or not is_code))
    question = identity if is_manual else None
    return TemplateCell(identity, role, cell.kind, cell.source, "", question, bool(marks.get("locked")), cell.id)
