"""Every permit and refusal: what a check may do with the student's objects, and when the bridge cannot give a verdict.

A right answer shows what a check needs. So the reference's run may do anything, and what it did is permitted in every
other run. Where a student's run needs more, the bridge does not guess: the check is held.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from enum import StrEnum
from functools import cache
from types import CodeType
from typing import Any


class Cause(StrEnum):
    """Why a check is held, in words that are the same for every student."""

    OWN_OBJECT = "the answer is an object of its own kind, where the reference gives plain data"
    GAPS = "the answer has masked or missing entries, which comparisons pass over"
    CANNOT_CROSS = "a value cannot pass between the test and the student's code"
    TOO_LARGE = "a value is too large to pass between the test and the student's code"
    REACHES_IN = "the code uses the test's objects in a way that the reference does not"
    CHANGED_SETTING = "the check passes only with a setting that the code has changed, such as a generator's state"
    CLEAN_UP = "the test passed, but the clean-up of its class or module then failed"
    NO_SOLUTION = "the zip does not show what students were given, as the master notebook would"
    ONE_PROCESS = "the test needs to run in one process with the student's code"


class Refusal(Exception):
    """The bridge will not, or cannot, do what ordinary Python would."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


@cache
def _positions(code: CodeType) -> list[Any]:
    return list(code.co_positions())


class Permits:
    """One check's permits and doubts. They are kept here because a test may catch what is raised."""

    def __init__(self, is_test_file: Callable[[str], bool]) -> None:
        self.is_test_file = is_test_file
        self.begin(frozenset())

    def begin(self, permitted: frozenset[str] | None) -> None:
        """`permitted` is what the reference's run `used`, or None in that run."""
        self._permitted = permitted
        self.used: set[str] = set()
        self.fault: Exception | None = None  # decides the check, however the test ends
        self.doubt_if_failed: Refusal | None = None
        self.doubt_if_passed: Refusal | None = None

    @property
    def recording(self) -> bool:
        return self._permitted is None

    def allow(self, operation: str) -> bool:
        """Whether the reference's run did this anywhere in the check."""
        self.used.add(operation)
        return self._permitted is None or operation in self._permitted

    def allow_here(self, operation: str) -> bool:
        """Whether it did this in the very expression of the test that is running now."""
        frame: Any = sys._getframe(1)
        while frame and not self.is_test_file(frame.f_code.co_filename):
            frame = frame.f_back
        if frame:  # by place in the source, since Python moves an operation within the bytecode as that warms up
            operation += f"@{frame.f_code.co_name}{_positions(frame.f_code)[frame.f_lasti // 2]}"
        return self.allow(operation)

    def expects(self, operation: str) -> bool:
        """Whether to watch for it: always in the reference's run, and otherwise where that run `used` it."""
        return self._permitted is None or operation in self._permitted

    def named(self, prefix: str) -> set[str]:
        """What follows the prefix in each operation that is permitted."""
        return {each.removeprefix(prefix) for each in self._permitted or () if each.startswith(prefix)}

    def refuse(self, cause: Cause, detail: str) -> Refusal:
        refusal = Refusal(cause, detail)
        self.fault = self.fault or refusal
        return refusal

    def fail(self, detail: str) -> AssertionError:
        self.fault = AssertionError(detail)
        return self.fault

    def distrust_failure(self, cause: Cause, detail: str) -> None:
        """The bridge has departed from ordinary Python in a way that can only cost points."""
        self.doubt_if_failed = self.doubt_if_failed or Refusal(cause, detail)

    def distrust_pass(self, cause: Cause, detail: str) -> None:
        self.doubt_if_passed = self.doubt_if_passed or Refusal(cause, detail)

    def take_overruling(self, passed: bool) -> Exception | None:
        """The same for a step that is not a check, after which the next starts with no doubt."""
        found = self.overruling(passed)
        self.fault = self.doubt_if_failed = self.doubt_if_passed = None
        return found

    def overruling(self, passed: bool) -> Exception | None:
        """What decides the check in place of the way that the test itself ended, if anything does."""
        return self.fault or (self.doubt_if_passed if passed else self.doubt_if_failed)
