"""Sealed, fair and fast grading of Python notebooks. Each command is a function here."""

from importlib import import_module
from typing import Any

# Imported on first use, so that a student's light install and `--help` load none of the instructor's libraries.
_HOMES = {
    "AutograderError": "autograder.errors",
    "Grader": "autograder.grading.grader",
    "check": "autograder.grading.check",
    "doctor": "autograder.grading.doctor",
    "release": "autograder.authoring.release",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'autograder' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
