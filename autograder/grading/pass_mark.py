"""An assignment that is passed or failed as a whole, as with Otter's `score_threshold`."""

from __future__ import annotations

from fractions import Fraction

from autograder.results import UNGRADED, CheckResult, Outline, QuestionResult, Status, format_points


def apply_pass_mark(share: Fraction, outline: Outline, results: list[QuestionResult]) -> None:
    """Give every autograded question all of its points if together they earned this share, and else none.

    Where held checks could tip the balance, every question is held.
    """
    worth = {question.name: question.max_points for question in outline.questions if not question.manual}
    results = [result for result in results if result.name in worth]
    held = [result for result in results if result.status in UNGRADED]
    least = sum(result.points or result.points_if_failed or 0 for result in results)
    most = least + sum(worth[result.name] - (result.points_if_failed or 0) for result in held)
    needed = share * sum(worth.values())
    rule = f"The tests are passed or failed as a whole, and {format_points(needed)} of their points pass them."
    for result in results:
        if least < needed <= most:
            if result not in held:
                why = f"{rule} The held {held[0].name} decides that."
                cause = "a held question decides whether the pass mark is reached"
                result.checks[0] = CheckResult(result.checks[0].id, Status.HELD, None, why, cause=cause)
            result.status, result.points, result.points_if_failed = Status.HELD, None, Fraction()
            continue
        points = worth[result.name] * (least >= needed)
        if points != result.points:
            result.notes.append(f"{rule} You earned {format_points(Fraction(least))}.")
        result.status = Status.FAILED if result.status in UNGRADED else result.status
        result.points, result.points_if_failed = points, None
