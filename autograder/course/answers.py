"""Which of a notebook's global names answer which question, as the templates tell."""

from __future__ import annotations

import re
from collections.abc import Iterable

from autograder.course.authored import defined_names
from autograder.course.model import Role, Template


def answer_names(templates: Iterable[Template]) -> dict[str, set[str]]:
    """A native question has what its stub defines. A test cell has what it mentions of the answers just above it."""
    names: dict[str, set[str]] = {}
    for template in templates:
        has_tests = any(cell.role is Role.TEST for cell in template.cells)
        earlier, latest, tested = set[str](), set[str](), False
        for cell in (cell for cell in template.cells if cell.kind == "code" and cell.question):
            source, question = cell.master or cell.source, str(cell.question)
            if cell.role is Role.ANSWER and not has_tests:
                names[question] = {question} | defined_names(source)
            elif cell.role is Role.ANSWER:
                latest, tested = _bound(source) | (set() if tested else latest), False
                earlier |= latest
            elif cell.role is Role.TEST:
                words, tested = set(re.findall(r"\w+", source)), True
                names[question] = words & latest or words & earlier or latest
    return names


def _bound(source: str) -> set[str]:
    unpacked = re.findall(r"^[(\[]?(\w+(?: *, *\w+)+)[)\]]? *=(?!=)", source, re.MULTILINE)
    return defined_names(source).union(*(re.findall(r"\w+", names) for names in unpacked))
