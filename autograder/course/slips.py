"""Slips in an author's files. They are gathered, so that one run reports them all."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

from autograder.course.model import Assignment
from autograder.errors import AutograderError


class AuthoringErrors(AutograderError):
    """Each of `messages` opens with its place. `rest` is the assignment without the faulty parts, if it has enough."""

    def __init__(self, messages: list[str], rest: Assignment | None = None) -> None:
        super().__init__(messages)
        self.messages, self.rest = messages, rest

    def __str__(self) -> str:
        return "\n".join(self.messages)


def without_slips(assignment: Assignment, slips: list[str]) -> Assignment:
    if slips:
        raise AuthoringErrors(slips, assignment)
    return assignment


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence with what may have been meant."""
    choices = list(choices)
    near = get_close_matches(word, choices, n=1, cutoff=0.7)
    return f"Did you mean {near[0]}?" if near else f"There are: {', '.join(choices)}." if choices else "There are none."
