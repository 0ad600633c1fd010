"""The students' copy of an assignment: a folder, and a zip of it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from autograder.course import assignment_names, kind_of, register
from autograder.course.authored import read_files
from autograder.course.history import remember_release
from autograder.course.kind import Kind
from autograder.course.model import Assignment, Files, Role
from autograder.course.release_record import RECORD, record_of
from autograder.errors import AutograderError
from autograder.files import OutputFolder, write_files, zip_bytes
from autograder.grading.grader import Grader
from autograder.pysource.statements import statements

_WITHOUT_A_VALUE = re.compile(r"""['"]|print\(|(\w+\.)*assert\w*\(""")


class Release(Struct, frozen=True):
    """Where one assignment's release is."""

    name: str
    folder: Path
    archive: Path
    stale: list[Path]  # the files that were missing, different or left over


def release(
    name: str | None = None, *, course: str | Path = ".", out: str | Path | None = None, check: bool = False
) -> list[Release]:
    """Write `release/<name>/` and `release/<name>.zip`, for one assignment or all. `check` only compares."""
    course = Path(course)
    name = name and register(course, name)
    kind = kind_of(course)
    known = assignment_names(course)
    if not known:
        raise AutograderError(
            f"{course.resolve()} has no assignments. Run this in the course folder, or name it with -C."
        )
    if name is not None and name not in known:
        raise AutograderError(f"This course has no assignment named {name!r}. It has: {', '.join(known)}.")
    names = known if name is None else [name]
    if faults := [fault for each in names for fault in kind_of(course, each).release_faults(each)]:
        raise AutograderError("Nothing was released:\n" + "\n".join(f"  {fault}" for fault in faults))

    root = kind.release_folder() if out is None else Path(out)
    releases = []
    for each in names:
        files = {f"{each}/{path}": data for path, data in _with_record(kind_of(course, each), each).items()}
        files[f"{each}.zip"] = zip_bytes(files, compress=False)
        releases.append(Release(each, root / each, root / f"{each}.zip", list(_stale(root, each, files))))
        if not check:
            starters = _starters(kind_of(course, each), each)
            remember_release(course, each, root / each, starters, is_ours=False)
            write_files(root, files, prune=each)
            remember_release(course, each, root / each, starters, is_ours=True)
    return releases


def _with_record(kind: Kind, name: str) -> Files:
    files = kind.release_files(name)
    try:
        assignment = kind.load(name) if kind.has_release_record else None
    except AutograderError:  # it can be released before its solutions are finished
        return files
    return files | {RECORD: record_of(assignment, files, _endings(assignment))} if assignment else files


def _endings(assignment: Assignment) -> dict[str, str]:
    """What the last value of each visible test cell means. The reference is run only if some cell may end in one."""
    tests = [cell for template in assignment.templates for cell in template.cells if cell.role is Role.TEST]
    last = (statement for cell in tests for statement in statements(cell.source, "test")[-1:])
    if not any(type(each.node) is ast.Expr and not _WITHOUT_A_VALUE.match(each.text) for each in last):
        return {cell.question: "" for cell in tests if cell.question}
    try:
        with Grader(assignment, jobs=1, sandbox=None, visible=True) as grader:
            checks = [check for question in grader.outline.questions for check in question.checks]
    except AutograderError:  # such as for a missing package; `check` then judges by the value alone
        return {}
    return {check.id: check.ending for check in checks if not check.broken}


def _starters(kind: Kind, name: str) -> tuple[str, ...]:
    try:
        return kind.load(name).editable
    except AutograderError:  # it can be released before its solutions are finished
        return ()


def _stale(root: Path, name: str, files: Files) -> Iterator[Path]:
    folder = OutputFolder(root)
    yield from (root / path for path, data in files.items() if not folder.holds(path, data))
    yield from (root / name / path for path in read_files(root / name) if f"{name}/{path}" not in files)
