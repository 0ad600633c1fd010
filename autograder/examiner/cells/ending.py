"""A test cell that raises nothing can still fail: by its last value, or by a complaint of its own."""

from __future__ import annotations

import io
import math
import sys
import traceback
from collections.abc import Callable
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from msgspec.structs import replace

from autograder.bridge.proxy import is_proxy
from autograder.examiner.context import Context
from autograder.examiner.messages import UNKNOWN_ENDING
from autograder.examiner.remarks import Printed
from autograder.results import exact


class Complaints(io.TextIOBase):
    """Stands as stderr, and keeps what the test itself prints there. Warnings and the student's output are dropped."""

    def __init__(self, is_test_file: Callable[[str], bool], printed: Printed) -> None:
        self._is_test_file, self._printed, self.text = is_test_file, printed, ""

    def write(self, text: str) -> int:
        frame: Any = sys._getframe(1)
        while frame.f_code.co_filename == traceback.__file__:
            frame = frame.f_back
        if self._is_test_file(frame.f_code.co_filename):
            self.text = (self.text + text)[-1000:]
            self._printed.note(text, frame)
        return len(text)


def share_earned(context: Context, points: Fraction, value: Any, complaint: str) -> Fraction | None:
    """None for all of it. The reference's run settles what counts."""
    policy = context.policy
    is_truth = type(value) in (bool, np.bool_)
    number = float(value) if is_truth or (not is_proxy(value) and isinstance(value, Real)) else math.nan
    is_full = math.isclose(number, points)
    if context.recording:
        policy.ending = ("true" if value else "") if is_truth else "points" if is_full else ""
        policy.quiet = not complaint
    elif policy.ending == UNKNOWN_ENDING:  # so whatever could be a verdict or a score is taken for one
        policy = replace(policy, ending="true" if is_truth else "points" if 0 <= number < points else "")
    # A cell that gives a score has already charged for what it complains of.
    if complaint and policy.quiet and policy.ending != "points":
        raise AssertionError(f"the test reports: {complaint}")
    if policy.ending == "true" and not value:
        raise AssertionError(f"the cell ends in {value!r}, where the reference's ends in True")
    if policy.ending != "points" or is_full:
        return None
    if not 0 <= number < points:
        raise AssertionError(f"the cell ends in {value!r}, which is not a score from 0 to {float(points):g}")
    return exact(round(number, 9)) / points
