"""Courses on disk. Two loaders build one model, and nothing above them knows which one it came from."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.course.history import with_earlier_releases
from autograder.course.model import Assignment


def _loader(course: Path) -> Any:
    if not any(course.glob("assignments/*/assignment.toml")):
        nbgrader = import_module("autograder.course.nbgrader")
        if nbgrader.is_course(course):
            return nbgrader
    return import_module("autograder.course.native")


def assignment_names(course: Path) -> list[str]:
    names: list[str] = _loader(course).assignment_names(course)
    return names


def submissions_folder(course: Path) -> Path:
    folder: Path = _loader(course).submissions_folder(course)
    return folder


def load_assignment(course: Path, name: str) -> Assignment:
    assignment: Assignment = _loader(course).load_assignment(course, name)
    others = tuple(other for other in assignment_names(course) if other != assignment.name)
    assignment = replace(with_earlier_releases(assignment, course), other_names=others)
    secrets = [course, course / "solutions" / name, course / "grades.db"]
    found = (str(path.resolve()) for path in secrets if path.exists())
    return replace(assignment, secret_paths=tuple(dict.fromkeys([*assignment.secret_paths, *found])))
