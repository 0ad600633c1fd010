"""Part of a check's points, on a scale."""

from __future__ import annotations

import math
from fractions import Fraction

from autograder.results import PartialCredit
from autograder.testing.mismatch import Mismatch
from autograder.testing.plain import as_number

__tracebackhide__ = True


def score_on_scale(value: object, *, zero_at: float, full_at: float) -> None:
    """Make it a check's last line: the check earns nothing at `zero_at`, all at `full_at`, and its share between.

    `full_at` may be the lower of the two, as for an error. The share is rounded to a thousandth.
    """
    if zero_at == full_at:
        raise ValueError("score_on_scale needs two different numbers as zero_at and full_at.")
    number = float(as_number(value))
    if not math.isfinite(number):
        raise Mismatch(f"the measure is {number}")
    share = Fraction(round(1000 * min(1.0, max(0.0, (number - zero_at) / (full_at - zero_at)))), 1000)
    if share < 1:
        raise PartialCredit(f"{number:.4g} earns {float(share):.1%} of the points, and {full_at:g} earns all", share)
