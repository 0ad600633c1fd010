"""Which of a notebook's global names answer which question. The loaders ask, and store it in `Question.names`."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from autograder.course.model import Assignment, Question, Role, Template
from autograder.pysource import lexical


def with_answer_names(questions: Iterable[Question], templates: Iterable[Template]) -> tuple[Question, ...]:
    """An answer cell gives its question the names that it binds.

    A test cell is a question of its own. It has the names that it mentions, of those that the answers above it bind.
    """
    names: dict[str | None, set[str]] = {}
    for template in templates:
        earlier, latest, tested = set[str](), set[str](), False
        for cell in (cell for cell in template.cells if cell.kind == "code" and cell.question):
            source = cell.full_source
            if cell.role is Role.ANSWER:
                bound = lexical.bindings(source)
                names[cell.question] = bound if cell.master else bound | {str(cell.question)}
                latest, tested = bound | (set() if tested else latest), False
                earlier |= latest
            elif cell.role is Role.TEST:
                words, tested = lexical.words(source), True
                names[cell.question] = latest & words or earlier & words or latest
    return tuple(replace(each, names=tuple(sorted(names.get(each.name, ())))) for each in questions)


def asked_functions(assignment: Assignment) -> set[str]:
    """The names that the instructor's answers and stubs define as functions or classes, and never as variables."""
    cells = (cell for template in assignment.templates for cell in template.cells if cell.role is Role.ANSWER)
    sources = [cell.full_source for cell in cells if cell.kind == "code"]
    sources += [lexical.python_text(data) for name, data in assignment.reference.items() if name.endswith(".py")]
    code = "\n".join(sources)
    return lexical.definitions(code) - lexical.assignments(code)
