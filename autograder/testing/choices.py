"""Multiple choice."""

from __future__ import annotations

import re

from autograder.results import FailureKind
from autograder.testing.mismatch import Mismatch, describe

__tracebackhide__ = True


def assert_choice(actual: object, *right: str | int) -> None:
    """The answer names exactly the right options. `"b"`, `"(B)"`, `"a, c"`, `"AC"` and `["c", "a"]` are all read."""
    wanted = {_option(str(each)) for each in right}
    items = list(actual) if type(actual) in (list, tuple, set, frozenset) else [actual]  # type: ignore[call-overload]
    if not all(type(item) in (str, int, bool) for item in items):
        raise Mismatch(f"the answer should name an option, but is {describe(actual)}", actual, right, FailureKind.TYPE)
    if {_option(str(item)) for item in items} == wanted:
        return
    words = [_option(word) for item in items for word in re.split(r"[,;&\s]+|\band\b", str(item))]
    if len(wanted) > 1 and all(len(each) == 1 for each in wanted):
        words = list("".join(words))
    if set(filter(None, words)) != wanted:
        raise Mismatch(f"{describe(actual)} is not the right choice", actual, right, FailureKind.VALUE)


def _option(text: str) -> str:
    return " ".join(text.strip("()[].: \t\n").casefold().split())
