"""What was released before, so that a cell which the instructor has since corrected is not taken for a student's edit.

Each release leaves one small file in `solutions/<name>/.released/`, which belongs in version control with the course.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.course.model import Assignment, Files, Role, Template, TemplateCell
from autograder.course.notebooks import RawCell, read_notebook
from autograder.errors import AutograderError

FOLDER = ".released"
_Release = dict[str, tuple[TemplateCell, ...]]  # the cells of each notebook, by its name


def remember_release(course: Path, name: str, files: Files) -> None:
    """Record the notebooks among the files that students get. Recording the same ones again changes nothing."""
    if release := _notebooks(files):
        data = msgspec.json.format(msgspec.json.encode(release), indent=1) + b"\n"
        path = course / "solutions" / name / FOLDER / f"{hashlib.sha256(data).hexdigest()[:16]}.json"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".tmp")
            draft.write_bytes(data)
            draft.replace(path)


def released_files(folder: Path) -> Files:
    """The notebooks of a release that lies on disk."""
    return {path.name: path.read_bytes() for path in sorted(folder.glob("*.ipynb")) if path.is_file()}


def with_earlier_releases(assignment: Assignment, course: Path) -> Assignment:
    """The assignment, with each template's earlier versions."""
    releases = list(_releases(course, assignment.name))

    def with_earlier(template: Template) -> Template:
        versions = {_texts(template.cells): template.cells}
        for release in releases:
            was_renamed = len(release) == len(assignment.templates) == 1
            if cells := next(iter(release.values())) if was_renamed else release.get(template.name):
                versions.setdefault(_texts(cells), cells)
        return replace(template, earlier=tuple(sorted(list(versions.values())[1:], key=_texts)))

    return replace(assignment, templates=tuple(map(with_earlier, assignment.templates))) if releases else assignment


def _releases(course: Path, name: str) -> Iterator[_Release]:
    for path in sorted((course / "solutions" / name / FOLDER).glob("*.json")):
        try:
            yield msgspec.json.decode(path.read_bytes(), type=_Release)
        except msgspec.DecodeError as error:
            raise AutograderError(
                f"{path}, the record of an earlier release, is damaged ({error}).",
                "Restore it from version control, or delete it if nobody downloaded that release.",
            ) from None
    yield _notebooks(released_files(course / "release" / name))  # nbgrader may have made it, and left no record


def _texts(cells: tuple[TemplateCell, ...]) -> tuple[str, ...]:
    return tuple(cell.source for cell in cells)


def _notebooks(files: Files) -> _Release:
    release = {}
    for name, data in sorted(files.items()):
        if name.endswith(".ipynb") and "/" not in name:
            with suppress(AutograderError):  # nobody can have worked in it
                release[name] = tuple(_cell(*pair) for pair in enumerate(read_notebook(data, name)))
    return release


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
