"""The `probe` decorator."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

# Set by the examiner. It gives the function to call in place of a probe's own.
run_elsewhere: Callable[[Any], Any] | None = None


def probe(function: F) -> F:
    """Makes a function of the tests' run wholly beside the student's code, and hand its result back.

    The student's code can read it, so it must hold no expected value. It may use its arguments, imports and other
    probes, and in a test cell the notebook's names.
    """

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return (run_elsewhere(function) if run_elsewhere else function)(*arguments, **keywords)

    vars(call)["is_probe"] = True
    return cast(F, call)
