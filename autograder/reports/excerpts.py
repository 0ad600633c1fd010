"""The part of a student's code that answers one question, with the helpers, constants and imports that it needs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.course.model import Assignment
from autograder.intake.model import Cell, Work
from autograder.pysource import lexical
from autograder.pysource.names import globals_of

MAX_STATEMENT = 20_000  # characters
MAX_STATEMENTS = 1000

_FIRST_WORD = re.compile(r"^\w+", re.MULTILINE)
_BLOCKS = ("for", "while", "if", "with", "try")


@dataclass(frozen=True)
class SourceStatement:
    """One top-level statement, with the names that it defines and needs."""

    source: str
    binds: frozenset[str]
    uses: frozenset[str]  # global names only
    changes: frozenset[str]  # variables that it may alter in place


def own_cells(work: Work) -> Iterator[Cell]:
    """The code that the student wrote or changed."""
    cells = (cell for notebook in work.notebooks for cell in notebook.cells)
    return (cell for cell in cells if cell.kind == "code" and cell.edited)


def asked_names(assignment: Assignment, question: str) -> tuple[set[str], set[str]]:
    """The names that the answer to this question must bind, and those that belong to other answers."""
    names = {name for each in assignment.questions if each.name == question for name in each.names}
    return names, {name for each in assignment.questions for name in each.names} - names


def excerpt(work: Work, wanted: set[str], others: set[str]) -> list[SourceStatement]:
    """In the order written. Trials, prints and whatever does not parse are left out."""
    sources = [source for cell in own_cells(work) for source in lexical.statements(cell.source)]
    statements = [statement for source in sources[:MAX_STATEMENTS] if (statement := _statement(source))]
    variables = {name for source in sources for name in lexical.bindings(source) - lexical.definitions(source)}
    needed, chosen = {*wanted, "*"}, set[SourceStatement]()
    while more := {s for s in statements if s not in chosen and (s.binds | (s.changes & variables)) & needed}:
        chosen |= more
        needed |= {name for statement in more for name in statement.uses} - others
    kept = [statement for statement in statements if statement in chosen]
    return [each for at, each in enumerate(kept) if not (lexical.is_import(each.source) and each in kept[:at])]


def _statement(source: str) -> SourceStatement | None:
    """None if it is too long or does not compile."""
    if len(source) > MAX_STATEMENT:
        return None
    if (found := globals_of(source)) is None:
        return None
    binds, uses = found
    first = word[0] if (word := _FIRST_WORD.search(source)) else ""
    changes = uses if first in _BLOCKS else uses & {first}
    return SourceStatement(source.strip("\n"), frozenset(binds | (lexical.imports(source) & {"*"})), uses, changes)
