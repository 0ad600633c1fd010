"""Imports that a warm parent pays for, so that its children need not."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module

from autograder.bridge.kinds import load_library

# These act when imported, or cannot be forked once they are.
_LEFT_TO_CHILDREN = frozenset({"__main__", "antigravity", "this", "tensorflow", "keras", "jax", "pyspark"})


def preload(modules: Iterable[str]) -> None:
    for name in modules:
        if name not in sys.modules and _LEFT_TO_CHILDREN.isdisjoint(name.split(".")):
            with suppress(Exception, SystemExit):  # whichever cell needs it will report that
                import_module(name)
    for name in ("pandas", "scipy.sparse", "torch"):
        if name in sys.modules:
            load_library(name)
