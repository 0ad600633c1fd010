"""Courses on disk. Each kind of assignment loads into one model, and nothing above this package knows the kind."""

from __future__ import annotations

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from msgspec.structs import replace

from autograder.course.model import Assignment
from autograder.errors import AutograderError

if TYPE_CHECKING:
    from autograder.course.kind import Kind

# By name, so that a process which needs only the model imports no loader.
_KINDS = (
    "autograder.course.native.kind:NotebookKind",
    "autograder.course.program.kind:ProgramKind",
    "autograder.course.nbgrader.kind:NbgraderKind",
    "autograder.course.otter.kind:OtterKind",
)


def _kinds(course: Path) -> list[Kind]:
    """The kinds that the folder is laid out for. If there is none, the first says what a course needs."""
    kinds: list[Kind] = [resolve_name(name)(course) for name in _KINDS]
    first = next((kind for kind in kinds if kind.is_present()), kinds[0])
    return [kind for kind in kinds if kind.folder in (first.folder, "")]


def kind_of(course: Path, name: str = "") -> Kind:
    """The kind of the named assignment. Without one, a kind that can answer for the course as a whole."""
    kinds = _kinds(course)
    return next((kind for kind in reversed(kinds[1:]) if kind.claims(name)), kinds[0])


def register(course: Path, name: str) -> str:
    """The assignment's own name. One that is given by its path goes by that name in this course from now on."""
    return kind_of(course, name).register(name)


def assignment_names(course: Path) -> list[str]:
    return sorted({name for kind in _kinds(course) for name in kind.names()})


def submissions_folder(course: Path) -> Path:
    return kind_of(course).submissions_folder()


def load_assignment(course: Path, name: str) -> Assignment:
    """Load an assignment of any kind, with the paths that students' code must not be able to read."""
    from autograder.course.history import with_earlier_releases  # here, so that an examiner imports the model alone

    names, kind = assignment_names(course), kind_of(course, name)
    if names and not kind.claims(name) and sum(bool(each.folder) for each in _kinds(course)) > 1:
        raise AutograderError(f"This course has no assignment named {name!r}. It has: {', '.join(names)}.")
    assignment = kind.load(name)
    others = tuple(other for other in names if other != assignment.name)
    assignment = replace(with_earlier_releases(assignment, kind), other_names=others)
    secrets = [course, course / "solutions" / assignment.name, course / "grades.db"]
    found = (str(path.resolve()) for path in secrets if path.exists())
    return replace(assignment, secret_paths=tuple(dict.fromkeys([*assignment.secret_paths, *found])))
