"""Bringing a student the open assignments and their feedback. It needs only the light install."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import ZipFile

import click

from autograder.course.model import Files
from autograder.errors import AutograderError
from autograder.files import OutputFolder
from autograder.student.client import Server
from autograder.student.sign_in import COURSE_FILE, course_of, fetched_folder, sign_in

FEEDBACK = "feedback.html"
NEW_VERSIONS = "new-version"  # the subfolder for the instructor's new version of a file that the student has changed


@dataclass
class FetchedAssignment:
    """What `fetch` did for one assignment. Paths are relative to its folder."""

    name: str
    folder: Path
    is_new: bool
    written: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)  # the student's file was kept, and a new version put beside it
    feedback: Path | None = None

    def lines(self) -> Iterator[str]:
        shown = Path(os.path.relpath(self.folder))
        changed = [path for path in self.written if path != FEEDBACK]
        if self.is_new:
            yield f"{self.name}: fetched into {shown}"
        elif changed:
            yield f"{self.name}: updated {', '.join(changed)}"
        elif not self.set_aside:
            yield f"{self.name}: up to date"
        for path in self.set_aside:
            yield f"{self.name}: your {path} was kept. Your instructor's new one is {shown / NEW_VERSIONS / path}"
        if self.feedback:
            yield f"{self.name}: {'new ' * (FEEDBACK in self.written)}feedback is in {os.path.relpath(self.feedback)}"


@dataclass(repr=False)
class Fetched:
    assignments: list[FetchedAssignment]
    problems: list[str]  # on what could not be fetched

    def _ipython_display_(self) -> None:
        """`fetch` has printed it already."""


def fetch(*names: str, link: str = "", folder: str | Path = ".", quiet: bool = False) -> Fetched:
    """Put each open assignment, or the named ones, in a folder of its own, with its feedback once that is published.

    A file that you have changed is never overwritten, and one that you have deleted comes back as it was handed out.
    From inside an assignment's folder, it fetches next to that folder.
    """
    folder = Path(folder).resolve()
    root = inside.parent if (inside := fetched_folder(folder)) else folder
    courses = sign_in(link, root)
    offered = [(server, name) for server, offer in courses.offers.items() for name in offer.assignments]
    done = Fetched([], [str(error) for error in courses.unreachable])
    for name in sorted(set(names) - {name for _, name in offered}):
        others = ", ".join(name for _, name in offered)
        done.problems.append(f"There is no open assignment {name!r}." + f" There are: {others}." * bool(others))
    for server, name in offered:
        if name in names or not names:
            try:
                done.assignments.append(_fetch_one(server, courses.offers[server].course, name, root))
            except (AutograderError, OSError) as error:
                done.problems.append(f"{name} was not fetched. {error}")
    if not quiet:
        for assignment in done.assignments:
            click.echo("\n".join(assignment.lines()))
        for problem in done.problems:
            click.echo(problem, err=True)
        if not (offered or done.problems):
            click.echo("No assignment is open yet.")
    return done


def _fetch_one(server: Server, course: str, name: str, root: Path) -> FetchedAssignment:
    handout, folder = server.handout(name), _folder_for(course, name, root)
    fetched = FetchedAssignment(name, folder, is_new=not folder.exists())
    with ZipFile(io.BytesIO(handout.release)) as archive:
        files = {path.removeprefix(f"{name}/"): archive.read(path) for path in archive.namelist()}
    if handout.feedback:
        files[FEEDBACK], fetched.feedback = handout.feedback, folder / FEEDBACK
    _bring_up_to_date(fetched, {COURSE_FILE: course.encode(), **files})
    return fetched


def _folder_for(course: str, name: str, root: Path) -> Path:
    """Named after the assignment, and also after the course if another course has taken that name."""
    plain, qualified = root / name, root / f"{name}-{course}"
    if name == ".." or {plain.parent, qualified.parent} != {root}:
        raise AutograderError("Its name cannot be that of a folder.")
    return qualified if qualified.exists() or course_of(plain) not in ("", course) else plain


def _bring_up_to_date(fetched: FetchedAssignment, files: Files) -> None:
    """The folder's ledger tells a file that is still as it was fetched from one that the student has worked on."""
    with OutputFolder(fetched.folder) as folder:
        aside = {path: f"{NEW_VERSIONS}/{path}" for path in files}
        for path, data in files.items():
            if folder.holds(path, data):
                folder.write(path, data)  # only notes that this is the version handed out
            elif not folder.is_taken(path):
                folder.write(path, data)
                fetched.written += [] if path.startswith(".") else [path]  # a student does not see those
            elif not (folder.last_wrote(path, data) or folder.last_wrote(aside[path], data)):
                folder.write(aside[path], data)
                fetched.set_aside.append(path)
        folder.prune({*files, *aside.values(), FEEDBACK})  # such as a visible test that the instructor has withdrawn
