"""Finds the settings in pytest's own files that would change a verdict. Grading reads none of those files."""

from __future__ import annotations

import configparser
import re
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.course.model import Files, is_test_module

_SECTIONS = {"pytest.ini": "pytest", ".pytest.ini": "pytest", "tox.ini": "pytest", "setup.cfg": "tool:pytest"}
_TOML = ("pyproject.toml", "pytest.toml", ".pytest.toml")
_USUAL_NAMES = {
    "python_files": {"test_*.py", "*_test.py"},
    "python_classes": {"Test", "Test*"},
    "python_functions": {"test", "test*", "test_", "test_*"},
}
_DECIDING_OPTION = re.compile(
    r"-[kmWo]|--(deselect|ignore|doctest-(modules|glob)|pythonwarnings|override-ini|runxfail|timeout)"
)
_WAYS_ON = {
    "filterwarnings": "Put @pytest.mark.filterwarnings on the tests instead",
    "usefixtures": "Give those fixtures autouse=True instead",
    "timeout": "Set time_limit in assignment.toml instead",
    "addopts": "Choose tests and warnings with marks, and add doctests with load_tests, instead",
    **dict.fromkeys(("testpaths", "norecursedirs"), "Take the test files that it leaves out from the folder instead"),
    **dict.fromkeys(_USUAL_NAMES, "Name the files test_*.py, the classes Test* and the functions test_* instead"),
}


def unread_settings(folder: Path, files: Files) -> Iterator[str]:
    """An error for each such setting among the files of this folder."""
    dot_files = {file.name: file.read_bytes() for file in folder.glob(".pytest.*") if file.is_file()}
    for path, data in (files | dot_files).items():
        try:
            settings = _settings(PurePosixPath(path).name, data)
        except (configparser.Error, tomllib.TOMLDecodeError) as error:
            yield f"{folder / path}: it cannot be read ({str(error).splitlines()[0]}). Correct it, or remove it."
            continue
        home = PurePosixPath(path).parent
        tests = [
            file.relative_to(home) for file in map(PurePosixPath, filter(is_test_module, files)) if home in file.parents
        ]
        for key, value in settings.items():
            words = (" ".join(map(str, value)) if isinstance(value, list) else str(value)).split()
            if deciding := _deciding(key, words, tests):
                yield (
                    f"{folder / path}: `{deciding[0]}` in `{key}` could change a verdict, and grading does not read "
                    f"pytest's settings. {_WAYS_ON[key]}, and remove it."
                )


def _settings(name: str, data: bytes) -> dict[str, Any]:
    if name not in (*_SECTIONS, *_TOML):
        return {}
    text = data.decode("utf-8-sig", errors="replace")
    if name in _TOML:
        tables = tomllib.loads(text)
        table = tables.get("tool", tables).get("pytest", {})
        return dict(table.get("ini_options", table))
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return dict(parser[_SECTIONS[name]]) if parser.has_section(_SECTIONS[name]) else {}


def _deciding(key: str, words: list[str], tests: list[PurePosixPath]) -> list[str]:
    """The words of a setting that could change a verdict. `tests` are the test files, from the settings' folder."""
    if key == "norecursedirs":
        return [word for word in words if any(each.match(word) for test in tests for each in test.parents[:-1])]
    if key == "testpaths":
        places = [str(PurePosixPath(word)) for word in words]
        has_all = all(
            any(fnmatch(str(each), place) for each in (test, *test.parents) for place in places) for test in tests
        )
        return [] if has_all else words
    return [word for word in words if _decides(key, word)]


def _decides(key: str, word: str) -> bool:
    if key in _USUAL_NAMES:
        return word not in _USUAL_NAMES[key]
    if key == "addopts":
        return bool(_DECIDING_OPTION.match(word))
    if key == "filterwarnings":
        return word.partition(":")[0] == "error"
    return key in _WAYS_ON
