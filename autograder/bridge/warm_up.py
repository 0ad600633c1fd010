"""Runs, in a warm parent, the code that nearly every child will.

Python and NumPy adapt code and fill caches as they first run it. Done in a child, that also copies each page it writes.
It runs before any code of the course's, and uses no global generator.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from autograder.bridge.frozen import freeze, thaw
from autograder.bridge.state import ProcessState

_ROUNDS = 30  # Python adapts a function only after it has run several times


def warm_up(more: Callable[[Any, Any], object] = lambda first, second: None) -> None:
    """`more` is given two arrays that differ."""
    state = ProcessState()
    with np.errstate(all="ignore"):
        for _ in range(_ROUNDS):
            table = np.random.RandomState(0).normal(size=(20, 2))
            other = np.exp(table - table.mean(axis=0)) / np.sqrt((table**2).sum(axis=1, keepdims=True))
            np.allclose(table @ table.T, 0), np.allclose(table, other), table.std(), table.max(), table.tolist()
            thaw(freeze([table, (1, "text", {"key": 2.0})]) or b"")
            state.changes()
            more(table, other)
