"""Puts a slow submission off, so that it does not keep a worker from the quick ones.

It is later graded from the start, in fresh processes and with its full limits. So this changes the order of the
results, and never a result.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from autograder.results import Outline

T = TypeVar("T")

LEAST_SECONDS = 2.0
_TIMES_THE_REFERENCE = 4
_MOST_PUT_OFF = 0.1  # of the submissions; if more are slow, then that is this assignment's usual pace

_seconds_left: ContextVar[float] = ContextVar("seconds_left", default=float("inf"))


class _PutOff(BaseException):
    """It is no Exception, so that nothing on its way takes it for a fault of the grader."""


def use_up_patience(seconds: float) -> None:
    """The supervisor reports here the seconds that a submission computes or sleeps."""
    _seconds_left.set(left := _seconds_left.get() - seconds)
    if left < 0:
        raise _PutOff


class Patience:
    """How long a submission to one assignment may take at first. Any number of threads may share it."""

    def __init__(self) -> None:
        self._tried = self._put_off = 0
        self._factor = 1

    def attempt(self, outline: Outline, grade: Callable[[], T]) -> T | None:
        """What `grade` returns, or None if it takes too long."""
        reference = sum(check.reference_seconds for question in outline.questions for check in question.checks)
        token = _seconds_left.set(self._factor * (LEAST_SECONDS + _TIMES_THE_REFERENCE * reference))
        self._tried += 1
        try:
            return grade()
        except _PutOff:
            self._put_off += 1
            if self._put_off > 4 + _MOST_PUT_OFF * self._tried:
                self._tried, self._put_off, self._factor = 0, 0, 4 * self._factor
            return None
        finally:
            _seconds_left.reset(token)
