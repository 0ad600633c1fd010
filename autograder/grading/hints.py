"""Finds the known mistake that a wrong answer makes, by comparing what the two got wrong."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from autograder.course.model import Variant
from autograder.results import QuestionResult, Status, WrongEntries

DIGEST = ""  # the key among a check's wrong entries under which its behaviour is kept
_SAME_ERROR = 0.02  # two wrong numbers are alike if they differ by this share of their distance from the right one
_SURE = 3  # evidence, below which two wrong answers may agree by chance


class KnownMistake(NamedTuple):
    variant: Variant
    result: QuestionResult


def matching_mistake(result: QuestionResult, known: Iterable[KnownMistake]) -> Variant | None:
    """The mistake that behaves just the same, or else the only one whose wrong results the answer largely shares."""
    known = [each for each in known if each.result.behaviour]
    for mistake in known:
        if mistake.result.behaviour == result.behaviour:
            return mistake.variant
    scores = [(_likeness(result, mistake.result), mistake.variant) for mistake in known]
    best = max((score for score, _ in scores), default=(0, 0))
    leaders = {variant.hint: variant for score, variant in scores if score == best}
    return next(iter(leaders.values())) if best[0] and len(leaders) == 1 else None


def _likeness(answer: QuestionResult, mistake: QuestionResult) -> tuple[float, int]:
    """The share and the number of the mistake's failed checks that the answer fails alike. Zeros for too few."""
    failed = {check.id: check.wrong_entries for check in answer.checks if check.wrong_entries}
    expected = {check.id: check.wrong_entries for check in mistake.checks if check.status is not Status.PASSED}
    shared = {id: _shared(failed[id], entries) for id, entries in expected.items() if id in failed and entries}
    alike = [values for values in shared.values() if values is not None]
    # Without telling values, the answer must also get little wrong that the mistake gets right.
    is_the_same = len(alike) == len(expected) == len(failed)
    is_the_same = is_the_same and all(_shared(expected[id], failed[id]) is not None for id in shared)
    is_telling = _evidence({value for values in alike for value in values}) >= _SURE
    is_enough = 2 * len(alike) >= len(expected) and 4 * len(expected.keys() - failed.keys()) <= len(expected)
    return (len(alike) / len(expected), len(alike)) if alike and (is_the_same or (is_telling and is_enough)) else (0, 0)


def _shared(answer: WrongEntries, mistake: WrongEntries) -> list[float | str] | None:
    """The wrong values that both give in one check.

    None unless those are most of the mistake's, and most of the answer's in the same arrays.
    """
    places = mistake.keys() - {DIGEST}
    shared = [place for place in places if place in answer and _is_alike(answer[place][0], *mistake[place])]
    arrays = {place.rpartition("[")[0] for place in shared} - {""}
    beside = sum(place.rpartition("[")[0] in arrays for place in answer) - 1  # one may be the index of a tie
    is_most = 3 * len(shared) >= 2 * max(len(places), beside) > 0
    return [mistake[place][0] for place in shared] if is_most or answer.get(DIGEST) == mistake.get(DIGEST) else None


def _is_alike(value: float | str, wrong: float | str, right: float | str) -> bool:
    if isinstance(value, str) or isinstance(wrong, str) or isinstance(right, str):
        return value == wrong
    return abs(value - wrong) <= _SAME_ERROR * min(abs(wrong - right), abs(wrong)) or str(value) == str(wrong)


def _evidence(values: set[float | str]) -> float:
    """Many slips give 0, None or an IndexError. Few give the same long decimal or the same long list."""

    def weight(value: float | str) -> float:
        if isinstance(value, str):
            return _SURE / 2 if len(value) > 20 else 0.5
        return _SURE / 2 if abs(value) > 20 else _SURE if abs(value - round(value, 2)) > 1e-9 else 0.75

    return sum(weight(value) for value in values if value == value and value not in (0, 1))
