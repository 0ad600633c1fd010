"""Classical test statistics. Each is None where it is not defined."""

from dataclasses import dataclass
from math import atanh, sqrt

import numpy as np
from numpy.typing import NDArray

RELIABLE_CLASS = 30  # below this, a correlation is uncertain by more than about 0.35 either way
_ONE_SIDED_95 = 1.645

Scores = NDArray[np.float64]


def _varies(scores: Scores) -> bool:
    """Sums of equal totals can differ in their last bits, and that noise would correlate."""
    return len(scores) >= 3 and bool(np.ptp(scores) > 1e-9)


def correlation(first: Scores, second: Scores) -> float | None:
    return float(np.corrcoef(first, second)[0, 1]) if _varies(first) and _varies(second) else None


def rest_correlation(scores: Scores, question: int) -> float | None:
    """Between a column of a students-by-questions table and the sum of the other columns."""
    return correlation(scores[:, question], np.delete(scores, question, axis=1).sum(axis=1))


def cronbach_alpha(scores: Scores) -> float | None:
    questions, totals = scores.shape[1], scores.sum(axis=1)
    if questions < 2 or not _varies(totals):
        return None
    return float(questions / (questions - 1) * (1 - scores.var(axis=0).sum() / totals.var()))


@dataclass(frozen=True)
class Reversal:
    """The mean score on everything else, of those who pass a check and of those who fail it."""

    passing: float
    failing: float


def reversal(passed: NDArray[np.bool_], rest: Scores) -> Reversal | None:
    """Whether stronger students fail a check more often than weaker ones, by more than chance (Fisher's z)."""
    found = correlation(passed.astype(np.float64), rest)
    if found is None or found >= 0 or atanh(max(found, -0.999999)) * sqrt(len(rest) - 3) > -_ONE_SIDED_95:
        return None
    return Reversal(float(rest[passed].mean()), float(rest[~passed].mean()))
