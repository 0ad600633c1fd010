"""A digest of everything but the submission that can change a score."""

from __future__ import annotations

import ast
import hashlib
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from autograder.course.model import Assignment
from autograder.examiner.messages import encode
from autograder.grading.machine import extra_packages

_GRADING_CODE = ("bridge", "candidate", "course", "examiner", "grading", "intake", "pysource", "sandbox", "testing")


@cache
def software() -> list[str]:
    """Python, the installed packages with their versions, and the code that grades."""
    folders = [*_package_folders(), *map(Path, extra_packages([]))]
    names = {name for folder in folders if os.path.isdir(folder) for name in os.listdir(folder)}
    code = hashlib.sha256()
    for path in sorted(path for part in _GRADING_CODE for path in (Path(__file__).parents[1] / part).rglob("*.py")):
        code.update(path.read_bytes())
    packages = sorted(name.rpartition(".")[0] for name in names if name.endswith(".dist-info"))
    return [f"python-{sys.version.split()[0]}", f"grader-{code.hexdigest()[:16]}", *packages]


def fingerprint(assignment: Assignment) -> str:
    """`<tests>.<software>`. A result is reused only if both parts are the same, and is stale if the first is not."""
    questions = tuple(replace(each, prompt="", model_answer="", rubric=()) for each in assignment.questions)
    graded = replace(
        assignment, questions=questions, alternatives=(), secret_paths=(), blank={}, neighbours={}, other_names=()
    )
    graded = replace(graded, has_unknown_releases=False)  # or a first `release` would make every result stale
    parts = [graded, _helpers(assignment)], software()
    return ".".join(hashlib.sha256(encode(part)).hexdigest()[:32] for part in parts)


def tests_part(version: str) -> str:
    """The part of a run's version that stands for the tests, without the software and the options."""
    return re.split(r"[.+]", version)[0]


def _helpers(assignment: Assignment) -> list[tuple[str, str]]:
    """A digest of each importable file outside the course that no published package's version vouches for."""
    packages = _package_folders()
    # The sandbox cannot read a folder that holds the course, and our own code is part of `software`.
    ours = [Path(__file__), *map(Path, assignment.secret_paths)]
    roots = [entry for folder in packages for entry in _unpublished(folder)]
    for folder in map(Path, (*extra_packages([]), *(linked for each in packages for linked in _linked_from(each)))):
        roots += _unpublished(folder) if any(folder.glob("*.dist-info")) else [folder]
    roots = [root for root in roots if not any(path.is_relative_to(root) for path in ours)]
    return [(str(file.relative_to(root.parent)), _state(file)) for root in roots for file in _files(root)]


def _package_folders() -> list[Path]:
    """Not all of sys.path, which grows with what has been imported."""
    return [Path(path) for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]


def _linked_from(folder: Path) -> Iterator[str]:
    """The folders that .pth files add to the path, as `pip install -e` does."""
    for file in sorted(folder.glob("*.pth")):
        lines = (line.strip() for line in file.read_text(errors="replace").splitlines())
        yield from (os.path.realpath(folder / line) for line in lines if line and os.path.isdir(folder / line))
    for finder in sorted(folder.glob("__editable__*finder.py")):
        for mapping in re.findall(r"^MAPPING\b.*= (\{.*\})$", finder.read_text(errors="replace"), re.MULTILINE):
            yield from (path if os.path.isdir(path) else f"{path}.py" for path in ast.literal_eval(mapping).values())


def _unpublished(folder: Path) -> list[Path]:
    """The modules and packages that were copied into the folder by hand, or installed from a folder of one's own."""
    published = _published_names(folder)
    modules = (entry for entry in folder.iterdir() if entry.name.removesuffix(".py").isidentifier())
    return sorted(entry for entry in modules if entry.stem.lower() not in published and entry.name != "__pycache__")


@cache
def _published_names(folder: Path) -> set[str]:
    """The top-level names of the packages that a registry or the system installed. Not all of them have a RECORD."""
    names: set[str] = set()
    for info in folder.glob("*-info"):
        origin, lists = info / "direct_url.json", (info / "RECORD", info / "top_level.txt")
        if b"dir_info" in _read(origin) and b"conda" not in _read(info / "INSTALLER"):
            continue
        text = b"\n".join([b"", info.name.encode(), *map(_read, lists)]).decode(errors="replace")
        names.update(map(str.lower, set(re.findall(r"\n(\w+)", text))))
    return names


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


def _files(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if name.isidentifier() and name != "__pycache__")
        yield from (file for name in sorted(names) if name[0] != "." and (file := Path(folder, name)).is_file())


def _state(file: Path) -> str:
    """Source is known by its content. Anything else may be large, and is known by its size and time."""
    if file.suffix == ".py" and os.access(file, os.R_OK):
        return hashlib.sha256(file.read_bytes()).hexdigest()
    status = file.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
