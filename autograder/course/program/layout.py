"""Which folders are programs, and what each of their files is for."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath

from autograder.course.authored import CONFIG, REFERENCES
from autograder.course.model import Files, is_test_module
from autograder.pysource import lexical
from autograder.pysource.names import UNPARSABLE

_TEST_FOLDERS = frozenset({"test", "tests"})
_ABOUT_THE_PROJECT = ("readme", "license", "requirements", "makefile", "pyproject.toml", "pytest.ini", "setup.")


def program_names(course: Path) -> list[str]:
    """The assignments that have neither a notebook nor a notebook's reference solution."""
    return [
        folder.name
        for folder in sorted(course.glob("assignments/[!.]*/"))
        for solutions in [course / "solutions" / folder.name]
        if folder.is_dir() and (solutions.is_dir() or (folder / CONFIG).exists())
        if not any(folder.glob("*.ipynb")) and not any((solutions / name).exists() for name in REFERENCES)
    ]


def is_part_of_tests(path: str) -> bool:
    return is_test_module(path) or PurePosixPath(path).name == "conftest.py"


def students_files(public: Files, secret: Files, listed: Collection[str]) -> list[str]:
    """The files of which the student's own copy is graded. `listed` are those that the settings name.

    A solution folder is often a whole copy of the project. What is the same in both stays the instructor's, unless
    it is a module of the program, since the tests may take their cases from it.
    """
    both = [path for path in public if path in secret and not _belongs_to_tests(path) and not _is_about_project(path)]
    solved = {*listed, *(path for path in both if public[path].split() != secret[path].split())}
    unchanged = modules_behind(solved, secret).intersection(both)
    # A starter may import a module that students are to write from nothing.
    unwritten = modules_behind(solved & public.keys(), {**dict.fromkeys(secret, b""), **public}) - public.keys()
    return sorted(solved | unchanged | {path for path in unwritten if PurePosixPath(path).name != "__init__.py"})


def empty_package_files(public: Files) -> Files:
    """Each `__init__.py` without code. It has nothing to solve or to protect, and students put their imports there."""
    return {
        path: data
        for path, data in public.items()
        if path.endswith("/__init__.py") and not _belongs_to_tests(path) and _has_no_code(data)
    }


def _has_no_code(data: bytes) -> bool:
    try:
        module = ast.parse(data)
    except UNPARSABLE:
        return False
    return len(module.body) == (ast.get_docstring(module) is not None)


def modules_behind(paths: Iterable[str], files: Files) -> set[str]:
    """The modules among `files` that these import, directly or not, and the `__init__.py` of their packages."""
    modules = [PurePosixPath(path) for path in files if path.endswith(".py") and not _belongs_to_tests(path)]
    pending = [PurePosixPath(path) for path in paths if path.endswith(".py")]
    found = set(pending)
    while pending:
        path = pending.pop()
        named = lexical.words_near_imports(lexical.python_text(files.get(str(path), b"")))
        for module in modules:
            is_package = module.name == "__init__.py" and (module.parent in path.parents or module.parent.name in named)
            if module not in found and (is_package or module.stem in named):
                found.add(module)
                pending.append(module)
    return set(map(str, found))


def _belongs_to_tests(path: str) -> bool:
    return is_part_of_tests(path) or not _TEST_FOLDERS.isdisjoint(PurePosixPath(path).parent.parts)


def _is_about_project(path: str) -> bool:
    return path.lower().startswith(_ABOUT_THE_PROJECT)
