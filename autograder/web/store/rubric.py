"""Editing one question's rubric, all of its rows at once."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from fractions import Fraction

from msgspec import Struct

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.edit import Conflict
from autograder.gradebook.model import Item
from autograder.gradebook.plans import Action
from autograder.gradebook.store.journal import PlanKind
from autograder.results import dump, format_points


class RubricRow(Struct, frozen=True):
    item: int | None  # None for a new one
    text: str
    points: Fraction | None
    remove: bool = False


def rubric_of(book: Gradebook, name: str, question: str) -> list[Item]:
    return [item for item in book.scheme(name).rubrics.get(question, {}).values() if not item.removed]


def rubric_version(items: Sequence[Item]) -> str:
    return hashlib.sha256(dump(items)).hexdigest()[:16]


def editing_rubric(name: str, question: str, rows: Sequence[RubricRow], version: str, *, who: str) -> Action[None]:
    """The action that stores these rows. `version` is that of the rubric which they were typed over."""

    def perform(book: Gradebook) -> None:
        items = {item.id: item for item in rubric_of(book, name, question)}
        if rubric_version(list(items.values())) != version:
            raise Conflict("Not saved: somebody else has changed the rubric. Discard your draft to see it as it is.")
        with book.edit(name, [], who=who) as edit:
            maximum = edit.scheme.questions[question].max_points
            for row in rows:
                if row.item and row.remove:
                    edit.remove_rubric_item(question, row.item)
                elif row.points is None or not row.text:
                    raise AutograderError("Each rubric item needs a text and a number of points.")
                elif abs(row.points) > maximum and not (row.item and items[row.item].points == row.points):
                    raise AutograderError(
                        f"“{row.text}” cannot be worth {format_points(row.points)}, "
                        f"since the whole question is worth {format_points(maximum)}."
                    )
                else:
                    edit.rubric_item(question, row.item, row.points, row.text)

    return Action(PlanKind.RUBRIC, name, f"edited the rubric of {question}", perform, who)
