"""The students' copy of an assignment: a folder, and a zip of it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from autograder.authoring.release_faults import release_faults
from autograder.course import assignment_names, native, nbgrader
from autograder.course.authored import read_files
from autograder.course.history import released_files, remember_release
from autograder.course.model import Files
from autograder.course.notebooks import read_document
from autograder.errors import AutograderError
from autograder.files import OutputFolder, write_files, zip_bytes


class Release(Struct, frozen=True):
    name: str
    folder: Path
    archive: Path
    stale: list[Path]  # the files that were missing, different or left over


def release(
    name: str | None = None, *, course: str | Path = ".", out: str | Path | None = None, check: bool = False
) -> list[Release]:
    """Write `release/<name>/` and `release/<name>.zip`, for one assignment or all. `check` only compares."""
    course = Path(course)
    known = assignment_names(course)
    if not known:
        raise AutograderError(
            f"{course.resolve()} has no assignments. Run this in the course folder, or name it with -C."
        )
    if name is not None and name not in known:
        raise AutograderError(f"This course has no assignment named {name!r}. It has: {', '.join(known)}.")
    names = known if name is None else [name]
    if faults := [fault for each in names for fault in release_faults(course, each)]:
        raise AutograderError("Nothing was released:\n" + "\n".join(f"  {fault}" for fault in faults))

    is_native = bool(native.assignment_names(course))
    if out is None and not is_native:
        config = nbgrader.read_config(course)
        out = config.step_folder(config.release_directory)
    root = course / "release" if out is None else Path(out)
    releases = []
    for each in names:
        files = {f"{each}/{path}": data for path, data in _student_files(course, each, is_native).items()}
        files[f"{each}.zip"] = zip_bytes(files, compress=False)
        releases.append(Release(each, root / each, root / f"{each}.zip", list(_stale(root, each, files))))
        if not check:
            remember_release(course, each, released_files(root / each))
            write_files(root, files, prune=each)
            remember_release(course, each, released_files(root / each))
    return releases


def _student_files(course: Path, name: str, is_native: bool) -> Files:
    if not is_native:
        from autograder.authoring.release_nbgrader import student_files

        return student_files(course, name)
    folder = course / "assignments" / name
    native.load_release(folder)  # refuses what a student's `check` could not read
    return {
        path: _cleared(data, path) if path.endswith(".ipynb") else data for path, data in read_files(folder).items()
    }


def _cleared(data: bytes, name: str) -> bytes:
    """An author who tried the template with the answers in it leaves them in its outputs."""
    notebook = read_document(data, name)
    if "cells" not in notebook:
        raise AutograderError(f"{name} is in an old notebook format. Save it again from Jupyter.")
    notebook.get("metadata", {}).pop("widgets", None)
    for cell in notebook["cells"]:
        if cell.get("cell_type") == "code":
            cell |= {"outputs": [], "execution_count": None}
            for key in ("execution", "ExecuteTime", "collapsed", "scrolled"):
                cell.get("metadata", {}).pop(key, None)
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False).encode() + b"\n"


def _stale(root: Path, name: str, files: Files) -> Iterator[Path]:
    folder = OutputFolder(root)
    yield from (root / path for path, data in files.items() if not folder.holds(path, data))
    yield from (root / name / path for path in read_files(root / name) if f"{name}/{path}" not in files)
