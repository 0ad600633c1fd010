"""Which questions lose their points for using a forbidden name. The candidate sees the uses; this judges them."""

from __future__ import annotations

from collections.abc import Iterable

from autograder.course.model import Assignment, Question
from autograder.examiner.messages import Outcome


def forbidden_use(assignment: Assignment, question: Question, outcomes: Iterable[Outcome]) -> str:
    """The first name that the question's checks saw used against its rules, or nothing.

    A use inside another question's answer is judged under that question's rules, by that question's checks.
    """
    rules = {*assignment.settings.forbid, *question.rules.forbid}
    others = {name for other in assignment.questions for name in other.names}.difference(question.names)
    uses = (use for outcome in outcomes for use in outcome.breaches)
    return next((name for rule, name, owner in uses if rule in rules and owner not in others), "")


def breach_note(use: str) -> str:
    return f"Your answer uses {use}, which this question forbids. Such an answer earns no points."
