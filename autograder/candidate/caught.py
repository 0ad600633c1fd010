"""Faults of this machine that the student's own `try` catches, so that they reach neither the shell nor a test."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Callable, Iterable
from types import FrameType

from autograder.candidate.faults import Fault
from autograder.pysource.statements import statements

_MAY_BE_OURS = (ImportError, OSError, RuntimeError, AssertionError, SystemError, MemoryError, KeyboardInterrupt)
_MAX_LOOKED_AT = 100  # in one statement or check, so that a loop which catches errors stays fast

_observers: list[CaughtFaults] = []  # the last is in force


def see_error() -> None:
    """The student's code calls this first in each of its `except` blocks."""
    if _observers and isinstance(error := sys.exception(), _MAY_BE_OURS):
        _observers[-1].look_at(error, sys._getframe(1))


class CaughtFaults:
    """`fault_in` gives the fault behind an error, if there is one. No error is kept, since it holds its frames."""

    def __init__(self, fault_in: Callable[[BaseException], Fault | None]) -> None:
        self._fault_in = fault_in
        self._fault: Fault | None = None
        self._looked_at = 0
        self._in_modules: dict[str, Fault] = {}  # by the names, in the student's modules, that depend on it

    def start(self) -> None:
        _observers.append(self)

    def look_at(self, error: BaseException, frame: FrameType) -> None:
        self._looked_at += 1
        if isinstance(error, KeyboardInterrupt):  # the time limit; training loops often catch it, to stop early
            self._fault = self._fault or Fault(None)
        # Importing Colab is how code asks where it runs, and "not there" is an answer that it expects.
        asks_for_colab = isinstance(error, ImportError) and error.name in ("google", "google.colab")
        if self._looked_at > _MAX_LOOKED_AT or asks_for_colab or not (fault := self._fault_in(error)):
            return
        fault = fault._replace(detail=f"{fault.detail}, which the code caught")
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
            self._in_modules.update(dict.fromkeys(_names_built_on(frame), fault))
        else:
            self.note(fault)

    def note(self, fault: Fault) -> None:
        self._fault = self._fault or fault

    def take(self) -> Fault | None:
        """The first since the last call, other than while a module was being imported."""
        fault, self._fault, self._looked_at = self._fault, None, 0
        return fault

    def behind(self, names: Iterable[str]) -> Fault | None:
        """One that a module caught as it was imported, and on which one of these names in it depends."""
        known = self._in_modules
        return next((known[name] for name in names if name in known), None) if known else None


def _names_built_on(frame: FrameType) -> set[str]:
    """The names that a module's current statement binds, and those of its statements that use them."""
    everything = statements("".join(linecache.getlines(frame.f_code.co_filename)), "module")
    names = set([each for each in everything if each.node and each.node.lineno <= frame.f_lineno][-1].binds)
    while more := {name for each in everything if each.reads & names for name in each.binds} - names:
        names |= more
    return names
