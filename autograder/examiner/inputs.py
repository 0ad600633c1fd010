"""The test's own objects that the student's code has changed, with what they were before."""

from __future__ import annotations

import copy
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from autograder.bridge.types.instances import LIBRARY_OBJECT
from autograder.bridge.types.rule import TypeRule


def _snapshot(value: Any, rule: TypeRule) -> Any:
    if rule is LIBRARY_OBJECT:
        return dict(vars(value))
    if isinstance(value, io.IOBase):  # a closed one cannot be copied
        return rule.build(*rule.split(value))
    return copy.copy(value) if rule.container else copy.deepcopy(value)


def _put_back(value: Any, rule: TypeRule, state: Any) -> None:
    assert rule.refill
    if not (isinstance(value, np.ndarray) and value.size != state.size):
        rule.refill(value, state)


class ChangedInputs(dict[int, tuple[Any, TypeRule, Any]]):
    """By the id of each."""

    def note(self, value: Any, rule: TypeRule) -> None:
        """It is about to be changed."""
        if id(value) not in self:
            self[id(value)] = value, rule, _snapshot(value, rule)

    def restore(self) -> None:
        for value, rule, original in reversed(self.values()):
            _put_back(value, rule, _snapshot(original, rule) if rule is not LIBRARY_OBJECT else original)

    @contextmanager
    def restored(self) -> Iterator[None]:
        changed = [(value, rule, _snapshot(value, rule)) for value, rule, _ in self.values()]
        self.restore()
        try:
            yield
        finally:
            for each in changed:
                _put_back(*each)
