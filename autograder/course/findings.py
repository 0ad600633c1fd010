"""What is wrong in an author's files. It is gathered, so that one run reports all of it."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

from msgspec import Struct

from autograder.course.model import Assignment
from autograder.errors import AutograderError


class Finding(Struct, frozen=True):
    """`text` opens with the file and the cell or line. A warning does not make the assignment unsound."""

    text: str
    is_warning: bool = False


def problem(place: object, what: str) -> Finding:
    return Finding(f"{place}: {what}")


def warning(place: object, what: str) -> Finding:
    return Finding(f"{place}: {what}", is_warning=True)


def listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


class AuthoringErrors(AutograderError):
    """Each of `messages` opens with its place. `rest` is the assignment without the faulty parts, if it has enough."""

    def __init__(self, messages: list[str], rest: Assignment | None = None) -> None:
        super().__init__("\n".join(messages))
        self.messages, self.rest = messages, rest

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.messages, self.rest)


def unless_faulty(assignment: Assignment, errors: list[str]) -> Assignment:
    """The assignment, if no error was found while loading it."""
    if errors:
        raise AuthoringErrors(errors, assignment)
    return assignment


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence with what may have been meant."""
    choices = list(choices)
    near = get_close_matches(word, choices, n=1, cutoff=0.7)
    return f"Did you mean {near[0]}?" if near else f"There are: {', '.join(choices)}." if choices else "There are none."
