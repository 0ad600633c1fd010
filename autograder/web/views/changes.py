"""Show, apply, undo: the pages for an action that can move many grades, or anybody's place in the class."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from flask import Blueprint
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import NotFound

from autograder.gradebook import plans
from autograder.gradebook.grades.summaries import ScoreChange
from autograder.gradebook.model import Standing
from autograder.gradebook.plans import Action, Plan, PlanOutdated
from autograder.gradebook.store.journal import PlanKind
from autograder.web import forms
from autograder.web.access import visitor
from autograder.web.services.site import site
from autograder.web.store.links import UserRole
from autograder.web.store.marking import MarkingQueue
from autograder.web.views.common import counted

T = TypeVar("T")

pages = Blueprint("changes", __name__, url_prefix="/changes")


def carry_out(
    action: Action[T],
    question: str,
    done: Callable[[Plan[T]], str],
    *,
    button: str = "Apply",
    always_ask: bool = False,
    notes: Callable[[Plan[T]], list[str]] = lambda _: [],
    unchanged: str = forms.ALREADY_SO,
    then: Callable[[], ResponseReturnValue] = forms.back,
    previewed: Plan[T] | None = None,
) -> ResponseReturnValue:
    """Apply an action and return to its form's page, asking the `question` first if a score or a student would move.

    `done` is called once the action is applied, and says what it did. The page then offers to undo it.
    `notes` go with the question, `unchanged` is said if it changed nothing, and `then` is the step that follows.
    `previewed` is the action's plan, where the caller has it already.
    """
    book = site().book

    def apply(shown: Plan[T]) -> ResponseReturnValue:
        try:
            plan = plans.apply(book, action, shown.token)
        except PlanOutdated as error:
            forms.say(error.message, "warn")
            return ask(plans.preview(book, action))
        moved = f" {counted(len(plan.moves), 'score')} changed." if plan.moves else ""
        forms.report(plan.id is not None or action.kind is PlanKind.UNDO, done(plan) + moved, plan.id, unchanged)
        return then()

    def ask(shown: Plan[T]) -> ResponseReturnValue:
        choices = {button: partial(apply, shown)}
        if visitor().access is not UserRole.INSTRUCTOR:
            return forms.confirm(question, choices, moves=_for_a_marker(shown.moves))
        return forms.confirm(question, choices, [*notes(shown), *_who_comes_and_goes(shown)], shown.moves)

    first = previewed or plans.preview(book, action)
    return ask(first) if always_ask or first.needs_consent else apply(first)


@pages.post("/<int:change>/undo")
def undo(change: int) -> ResponseReturnValue:
    """Markers can edit rubrics, and so undo that. The rest is the instructor's."""
    found = next((each for each in site().book.journal.all() if each.id == change), None)
    if found is None or (visitor().access is not UserRole.INSTRUCTOR and found.kind != PlanKind.RUBRIC):
        raise NotFound

    def done(plan: Plan[list[str]]) -> str:
        if found.kind == PlanKind.GRADE and found.assignment in site().names():
            site().assignment(found.assignment).queue.after_undo()
        return " ".join([f"The change “{found.title}” is undone.", *plan.outcome])

    action = plans.undoing(site().book, change, who=visitor().name)
    return carry_out(action, f"Undo “{found.title}”?", done, button="Undo it", always_ask=True)


def _who_comes_and_goes(plan: Plan[Any]) -> list[str]:
    known = site().book.students.all(plan.left)
    leaving = ", ".join(known[id].name or id if id in known else id for id in plan.left)
    notes = [f"These would leave the class and be signed out, keeping their grades: {leaving}."] * bool(plan.left)
    return notes + [f"These would join the class: {', '.join(plan.joined)}."] * bool(plan.joined)


def _for_a_marker(moves: Sequence[ScoreChange]) -> list[ScoreChange]:
    """Markers see neither names nor totals, so each move is that of one answer, under its number."""
    found = []
    for name, question in {(move.assignment, question) for move in moves for question in move.questions}:
        numbers = MarkingQueue(site().book, name, question, site().assignment(name).grades.current()).numbers
        points = {
            numbers[m.student]: m.questions[question] for m in moves if m.student in numbers and question in m.questions
        }
        graded = (Standing.GRADED, Standing.GRADED)
        found += [ScoreChange(f"Answer {number}", *points[number], {}, graded) for number in sorted(points)]
    return found
