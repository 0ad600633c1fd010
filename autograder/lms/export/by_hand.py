"""Keeping an exported file from replacing the grades that somebody gave in the LMS."""

from __future__ import annotations

import re
from collections.abc import Collection
from fractions import Fraction

from autograder.errors import Message
from autograder.lms.export.sending import Export
from autograder.lms.kept import Sent
from autograder.lms.model import Column, Person
from autograder.results import format_points

Chosen = list[tuple[str, Person, Fraction | None]]  # the student, their row and their points, where None excuses

_ROUNDING = Fraction(1, 200)  # an LMS exports two decimals


def without_grades_by_hand(chosen: Chosen, lms: str, column: Column, sent: Sent, outcome: Export) -> Chosen:
    """Leave out, and name, each student for whom the LMS's export shows a grade that did not come from here."""
    going, kept = [], []
    for student, person, points in chosen:
        assert person.row
        cell, ours = column.cell(person.row), sent.grades.get(sent_key(lms, person), ())
        if _is_by_hand(cell, points, ours, has_letters=lms == "canvas"):
            kept.append(f"{student} ({cell} there, {'excused' if points is None else format_points(points)} here)")
        else:
            going.append((student, person, points))
    if kept:
        outcome.problems.append(
            Message(
                f"Left out, since someone gave these grades in {lms.title()}: {', '.join(kept)}.",
                "Adopt one with `autograder override`, or replace them all with --replace-changed.",
                browser="Adopt one under “Override”, or tick “Replace grades”.",
            )
        )
    return going


def sent_key(lms: str, person: Person) -> str:
    """What the LMS calls the student. Moodle's two kinds of table have only the email in common."""
    return person.keys.get("canvas" if lms == "canvas" else "email" if lms == "moodle" else "") or person.new_id


def _is_by_hand(cell: str, points: Fraction | None, sent: Collection[str], *, has_letters: bool) -> bool:
    """Text without a number, such as "Needs Grading", is no grade, unless the LMS exports letters."""
    if number := re.search(r"-?\d{1,9}(?:[.,]\d{1,9})?", cell):
        there = Fraction(number[0].replace(",", "."))
        ours = [points, *(Fraction(text) for text in sent if not text.isalpha())]
        return all(each is None or abs(each - there) > _ROUNDING for each in ours)
    # A letter cannot be compared with points, so it is taken for ours only once we have sent something.
    return has_letters and cell.upper() not in ("", "EX", "N/A") and not sent
