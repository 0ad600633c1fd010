"""Starts a course or an assignment from the files in starter/."""

from __future__ import annotations

import re
from pathlib import Path

from autograder.course import assignment_names, kind_of
from autograder.course.authored import CONFIG
from autograder.errors import AutograderError, WrongCall

FIRST_ASSIGNMENT = "example"
_STARTER = Path(__file__).with_name("starter")


def init(folder: str | Path = ".") -> list[Path]:
    """Start a course with one small assignment, and return the files written. A README or .gitignore there is kept."""
    course = Path(folder)
    _refuse_other_formats(course)
    if assignment_names(course):
        raise AutograderError(f"{course.resolve()} is a course already. Add to it with `autograder new NAME`.")
    if course.exists() and not course.is_dir():
        raise AutograderError(f"{course} is a file. Name a folder for the course.")
    written = _copy("assignment", course, _free_name(course, FIRST_ASSIGNMENT))
    (course / "submitted").mkdir(exist_ok=True)
    return written + _copy("course", course, "")


def new(name: str, *, course: str | Path = ".", program: bool = False) -> list[Path]:
    """Start a notebook or a program that validates as it is, and return the files written."""
    course = Path(course)
    _refuse_other_formats(course)
    if not (course / "assignments").is_dir():
        raise AutograderError(
            f"{course.resolve()} is not a course: it has no assignments/. Run this in the course folder, name that "
            "with -C, or start one with `autograder init`."
        )
    if not re.fullmatch(r"[^\W_][\w-]{0,59}", name):
        raise WrongCall(
            f"{name!r} cannot name an assignment. Use up to 60 letters, digits, - and _, as in week1. "
            f"The title that students see goes in its {CONFIG}."
        )
    return _copy("program" if program else "assignment", course, _free_name(course, name))


def _refuse_other_formats(course: Path) -> None:
    if reason := kind_of(course).why_not_scaffolded:
        raise AutograderError(f"{course.resolve()} {reason}")


def _free_name(course: Path, name: str) -> str:
    for taken in (*course.glob("assignments/*"), *course.glob("solutions/*")):
        if taken.name.casefold() == name.casefold():  # some file systems cannot tell them apart
            raise AutograderError(f"{taken} exists already, so nothing was written. Move it, or choose another name.")
    return name


def _copy(part: str, course: Path, name: str) -> list[Path]:
    """The starter's files end in .in, and spell a leading dot as DOT, so that no tool takes them for its own."""
    title, written = re.sub("[-_]+", " ", name[:1].upper() + name[1:]), []
    for source in sorted((_STARTER / part).rglob("*.in")):
        relative = source.relative_to(_STARTER / part).with_suffix("").as_posix()
        target = course / relative.replace("DOT", ".").replace("NAME", name)
        if not (target.exists() or target.is_symlink()):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(source.read_bytes().replace(b"{{title}}", title.encode()))
            written.append(target)
    return written
