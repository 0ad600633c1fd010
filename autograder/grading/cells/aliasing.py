"""Tests that ask whether two values are one object. Data crosses as copies, so they need it to stay shared."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from itertools import islice
from typing import Any

from autograder.bridge.proxy import is_proxy
from autograder.bridge.trusted import Unsendable
from autograder.grading.context import SHARED_STATE, Context

_IDENTITY_CHECKS = frozenset({"id", "assert_is", "assert_is_not", "assertIs", "assertIsNot"})
_ONE_OF_A_KIND = re.compile(r"^type\(|\.(__class__|dtype|nan)$")
_MAX_PARTS = 1000  # of one value


def compares_identity(nodes: Iterable[ast.AST]) -> bool:
    """Of two values, such as a list and what should be its copy. `x is None` and `type(x) is list` do not."""
    for node in nodes:
        if type(node) is ast.Compare and any(type(op) in (ast.Is, ast.IsNot) for op in node.ops):
            sides = [node.left, *node.comparators]
        elif type(node) is ast.Call and ast.unparse(node.func).rpartition(".")[2] in _IDENTITY_CHECKS:
            sides = node.args[:2]
        else:
            continue
        if not any(type(side) is ast.Constant or _ONE_OF_A_KIND.search(ast.unparse(side)) for side in sides):
            return True
    return False


class Aliasing:
    """Fails the reference's first run of such a test, which it would pass on copies as any answer would."""

    def __init__(self, context: Context, named: dict[str, Any]) -> None:
        self._context, self._named = context, named
        self._crossed: dict[int, Any] = {}
        self._calls: list[Any] = []
        self._calls_seen = 0

    def require_sharing(self) -> None:
        context = self._context
        if context.bridge and context.recording and context.habits.level < SHARED_STATE:
            context.bridge.fault = Unsendable("the test asks whether two values are one object")

    def changing(self, value: Any) -> Any:
        """The test is about to change this value, perhaps to see whether another changes with it."""
        bridge = self._context.bridge
        if bridge and self._context.recording and not bridge.fault and not is_proxy(value):
            if bridge.calls is not self._calls:  # another check has begun
                self._calls, self._calls_seen, self._crossed = bridge.calls, 0, {}
            # The bridge keeps only so many calls, and then replaces the last.
            for each in [*self._calls[max(self._calls_seen - 1, 0) :], *self._named.values()]:
                self._note(each)
            self._calls_seen = len(self._calls)
            if id(value) in self._crossed:
                self.require_sharing()
        return value

    def _note(self, value: Any) -> None:
        pending = [value]
        for part in islice(pending, _MAX_PARTS):
            if id(part) not in self._crossed:
                self._crossed[id(part)] = part
                if type(part) in (list, tuple, dict):
                    pending += islice(part.values() if type(part) is dict else part, _MAX_PARTS)
