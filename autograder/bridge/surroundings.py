"""What a test may change around a call, and must therefore hold for the student's code as well."""

from __future__ import annotations

import builtins
import sys
import warnings
from types import BuiltinFunctionType
from typing import Any

import numpy as np

PRINT, INPUT, STDIN = print, input, sys.stdin
_RECURSION_LIMIT = sys.getrecursionlimit()


def listens_for_warnings() -> bool:
    """Whether the test records warnings or turns them into errors. Otherwise they are no business of its."""
    recording = type(vars(warnings)["_showwarnmsg_impl"]) is BuiltinFunctionType
    return recording or any(action == "error" for action, *_ in warnings.filters[:1])


def current() -> dict[str, Any]:
    torch = sys.modules.get("torch")
    return {
        "print": builtins.print is not PRINT,
        "stdin": sys.stdin is not STDIN,
        "grad": torch is None or torch.is_grad_enabled(),
        "warnings": listens_for_warnings(),
        "float errors": tuple(np.geterr().items()),
        "recursion": limit if (limit := sys.getrecursionlimit()) != _RECURSION_LIMIT else None,
    }


USUAL = current() | {"warnings": False}
