"""The students' copy of an assignment: a folder, and a zip of it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from autograder.course import assignment_names, kind_of, register
from autograder.course.authored import read_files
from autograder.course.history import remember_release
from autograder.course.kind import Kind
from autograder.course.model import Files
from autograder.errors import AutograderError
from autograder.files import OutputFolder, write_files, zip_bytes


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
        files = {f"{each}/{path}": data for path, data in kind_of(course, each).release_files(each).items()}
        files[f"{each}.zip"] = zip_bytes(files, compress=False)
        releases.append(Release(each, root / each, root / f"{each}.zip", list(_stale(root, each, files))))
        if not check:
            starters = _starters(kind, each)
            remember_release(course, each, root / each, starters, is_ours=False)
            write_files(root, files, prune=each)
            remember_release(course, each, root / each, starters, is_ours=True)
    return releases


def _starters(kind: Kind, name: str) -> tuple[str, ...]:
    try:
        return kind.load(name).editable
    except AutograderError:  # it can be released before its solutions are finished
        return ()


def _stale(root: Path, name: str, files: Files) -> Iterator[Path]:
    folder = OutputFolder(root)
    yield from (root / path for path, data in files.items() if not folder.holds(path, data))
    yield from (root / name / path for path in read_files(root / name) if f"{name}/{path}" not in files)
