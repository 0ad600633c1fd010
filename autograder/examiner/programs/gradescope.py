"""The parts of gradescope-utils that tests import, so that such a suite runs without that package."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from types import ModuleType
from typing import Any

SCORES: list[Any] = []  # what the current check has passed to `set_score`
_PACKAGE = "gradescope_utils.autograder_utils"

Decorator = Callable[[Any], Any]


def _setting(attribute: str, value: Any) -> Decorator:
    def decorate(function: Any) -> Any:
        setattr(function, attribute, value)
        return function

    return decorate


def _passing(keyword: str, callback: Callable[[Any], None], function: Any) -> Any:
    @wraps(function)
    def test(*arguments: Any, **keywords: Any) -> Any:
        return function(*arguments, **keywords | {keyword: callback})

    return test


def partial_credit(weight: float) -> Decorator:
    return lambda function: _setting("__weight__", weight)(_passing("set_score", SCORES.append, function))


def leaderboard(column_name: str, sort_order: str = "desc") -> Decorator:
    """There is no leaderboard here, and such a test earns nothing unless it has a weight."""
    return lambda function: _setting("__leaderboard_column__", column_name)(
        _passing("set_leaderboard_value", lambda value: None, function)
    )


def check_submitted_files(paths: Iterable[str], base: str = ".") -> list[str]:
    """Those that the student did not hand in."""
    return [path for path in paths if os.path.normpath(path) not in HANDED_IN]


HANDED_IN: set[str] = set()
_MODULES: dict[str, dict[str, Any]] = {
    "gradescope_utils": {},
    _PACKAGE: {},
    f"{_PACKAGE}.decorators": {
        "weight": lambda value: _setting("__weight__", value),
        "number": lambda value: _setting("__number__", str(value)),
        "visibility": lambda value: _setting("__visibility__", value),
        "hide_errors": lambda value="": _setting("__hide_errors__", value),
        "tags": lambda *values: _setting("__tags__", values),
        "partial_credit": partial_credit,
        "leaderboard": leaderboard,
    },
    f"{_PACKAGE}.files": {"check_submitted_files": check_submitted_files, "SUBMISSION_BASE": "."},
    f"{_PACKAGE}.json_test_runner": {"JSONTestRunner": None},  # only a suite's own main program uses it
}


def install() -> None:
    for name, members in _MODULES.items():
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(members, __path__=[], __file__=__file__)
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, module)
