"""The failure that comparisons raise, and how it words a value."""

from __future__ import annotations

import numpy as np

from autograder.results import FailureKind

__tracebackhide__ = True


class Mismatch(AssertionError):
    """A value is not what the test expects. `actual` and `expected` are the whole values that were compared.

    Where there is no expected value to set beside it, `kind` says how the value is wrong.
    """

    def __init__(
        self, message: str, actual: object = None, expected: object = None, kind: FailureKind | None = None
    ) -> None:
        super().__init__(message)
        self.actual = actual
        self.expected = expected
        self.kind = FailureKind.NONE if kind and actual is None else kind


def describe(value: object) -> str:
    """A few words on a value, without running any code of its own."""
    kind = type(value)
    if kind is int and value.bit_length() > 256:  # type: ignore[attr-defined]
        return "a huge integer"
    if value is None or kind in (bool, int, float, complex, str, bytes):
        text = repr(value)
        return text if len(text) <= 80 else f"{text[:77]}..."
    if kind is np.ndarray:
        return f"an array of shape {np.shape(value)}"  # type: ignore[call-overload]
    if kind in (list, tuple, set, frozenset, dict):
        return f"a {kind.__name__} of length {len(value)}"  # type: ignore[arg-type]
    return f"an object of type {kind.__name__}"


def subscript(index: tuple[int, ...]) -> str:
    return f"[{', '.join(map(str, index))}]" if index else ""
