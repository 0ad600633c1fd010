"""A test may unpickle what the student's code wrote, and a pickle can call anything."""

from __future__ import annotations

import sys
from typing import Any

from autograder.bridge.objects import find_loaded
from autograder.bridge.policy import Cause
from autograder.examiner.context import Context

_PLAIN_BUILTINS = frozenset({"set", "frozenset", "complex", "bytearray", "range", "slice", "list", "dict", "object"})
_UNPICKLES = "unpickles"


def guard_pickles(context: Context) -> None:
    """A pickle may ask for what the reference's did, and for the classes of the same packages."""
    assert context.bridge
    permits = context.bridge.permits

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "pickle.find_class":
            return
        module, name = arguments
        package = module.partition(".")[0]
        is_familiar = permits.allow(f"{_UNPICKLES} {package}") or module in ("collections", "datetime")
        is_class = is_familiar and issubclass(type(find_loaded(module, name)), type)
        is_plain = name in _PLAIN_BUILTINS if package == "builtins" else is_class
        if not (permits.allow(f"{_UNPICKLES} {module}:{name}") or (is_plain and "." not in name and name[0] != "_")):
            raise permits.refuse(Cause.REACHES_IN, f"The pickle asks for {module}.{name}, unlike the reference's.")

    sys.addaudithook(audit)
