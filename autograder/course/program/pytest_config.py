"""Finds the settings in pytest's own files that would change a verdict. Grading reads none of those files."""

from __future__ import annotations

import configparser
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.course.model import Files

_SECTIONS = {"pytest.ini": "pytest", "tox.ini": "pytest", "setup.cfg": "tool:pytest"}
_TOML = ("pyproject.toml", "pytest.toml")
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
    **dict.fromkeys(_USUAL_NAMES, "Name the files test_*.py, the classes Test* and the functions test_* instead"),
}


def unread_settings(folder: Path, files: Files) -> Iterator[str]:
    """An error for each such setting among the files of this folder."""
    for path, data in files.items():
        try:
            settings = _settings(PurePosixPath(path).name, data)
        except (configparser.Error, tomllib.TOMLDecodeError) as error:
            yield f"{folder / path}: it cannot be read ({str(error).splitlines()[0]}). Correct it, or remove it."
            continue
        for key, value in settings.items():
            words = (" ".join(map(str, value)) if isinstance(value, list) else str(value)).split()
            if deciding := [word for word in words if _decides(key, word)]:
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


def _decides(key: str, word: str) -> bool:
    if key in _USUAL_NAMES:
        return word not in _USUAL_NAMES[key]
    if key == "addopts":
        return bool(_DECIDING_OPTION.match(word))
    if key == "filterwarnings":
        return word.partition(":")[0] == "error"
    return key in _WAYS_ON
