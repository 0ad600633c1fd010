"""What matching needs to know about a template, worked out once for the whole class."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache

from autograder.course.model import Role, Template, TemplateCell
from autograder.pysource import lexical

PROMPT_LENGTH = 20  # shorter text is a heading or a rule


class Slot:
    """One cell of the template."""

    def __init__(self, index: int, cell: TemplateCell, manual: frozenset[str]) -> None:
        self.index, self.cell, self.role = index, cell, cell.role
        self.is_code = cell.kind == "code"
        self.is_answer = cell.role is Role.ANSWER
        self.is_prose = self.is_answer and not self.is_code
        self.is_manual = cell.question in manual and cell.role is not Role.TEST
        self.is_shown_test = cell.role is Role.TEST and (cell.locked or bool(cell.source))  # else it only marks a place
        # An unlocked test is a call, such as `grader.check("q1")`, which students may move or repeat further down.
        self.is_repeatable = self.is_shown_test and not cell.locked
        self.label = f"cell {cell.id!r}"
        # The master is handed in as the reference, and its hidden tests must not pass for a student's additions.
        versions = [cell.source] if self.is_answer else [cell.source, cell.full_source]
        self.texts = frozenset(map(lexical.normalized, versions))
        self.units = [key for unit in units(cell.source, self.is_code) if (key := unit_key(unit, self.is_code))]
        self.words = lexical.words(cell.source)
        code = f"{cell.source}\n{cell.full_source}" if self.is_code else ""
        self.definitions = lexical.definitions(code)
        self.bindings = lexical.bindings(code)
        self.imports = lexical.imports(code)
        self.mentions = lexical.words(lexical.without_comments(code))
        self.provides: set[str] = set()  # of an answer: the names by which it is known

    def is_unchanged(self, source: str) -> bool:
        """Whether a student's cell has this one's text, apart from white space."""
        return source == self.cell.source or lexical.normalized(source) in self.texts


class TemplateIndex:
    """A template's cells, with tables to look them up by. It never changes once built, so threads share it."""

    def __init__(self, template: Template, manual: frozenset[str]) -> None:
        self.name, self.earlier = template.name, template.earlier
        self.stamp, self.is_free_form = template.stamp, template.is_free_form
        self.slots = [Slot(index, cell, manual) for index, cell in enumerate(template.cells)]
        self.answers = [slot for slot in self.slots if slot.is_answer]
        self.by_id = {slot.cell.id: slot for slot in self.slots}
        self.by_notebook_id = {slot.cell.notebook_id: slot for slot in self.slots if slot.cell.notebook_id}
        self.by_text = _index((text, slot) for slot in self.slots for text in slot.texts if text)
        self.bare_lines = {line.strip("# ") for cell in template.cells for line in lexical.lines(cell.source)}
        first = next((slot.index for slot in self.slots if slot.role in (Role.ANSWER, Role.TEST)), len(self.slots))
        self.leading = [slot for slot in self.slots[:first] if slot.role is Role.GIVEN]
        used: set[str] = set()
        for slot in reversed(self.slots):
            if slot.is_answer:
                slot.provides = slot.definitions | (slot.bindings & used) or slot.bindings
            elif slot.role is not Role.TEXT:
                used |= slot.mentions
        self.providers = _index((name, slot) for slot in self.answers for name in slot.provides)
        self.definitions = {name for slot in self.answers for name in slot.definitions}
        self.dependent = self._dependent_givens()
        # What tells this assignment from another: its tests and prompts.
        self.landmarks = [slot for slot in self.slots if slot.is_shown_test or self._is_prompt(slot)]
        self.repeatable = [slot for slot in self.slots if slot.is_repeatable]

    def _is_prompt(self, slot: Slot) -> bool:
        asks = slot.is_manual or any(after.is_answer for after in self.slots[slot.index + 1 : slot.index + 2])
        return asks and slot.role is Role.TEXT and len(slot.cell.source) >= PROMPT_LENGTH

    def _dependent_givens(self) -> list[Slot]:
        """The given cells that use what an answer provides, directly or through each other."""
        found, names = [], set[str]()
        for slot in self.slots:
            if slot.is_answer:
                names |= slot.provides
            elif slot.role is Role.GIVEN and slot.mentions & names:
                found.append(slot)
                names |= slot.bindings
        return found


@lru_cache(maxsize=64)
def index_of(template: Template, manual: frozenset[str]) -> TemplateIndex:
    return TemplateIndex(template, manual)


def units(source: str, is_code: bool) -> list[str]:
    """The pieces by which a cell is compared with its template: statements of code, lines of prose."""
    return lexical.statements(source) if is_code else [f"{line}\n" for line in source.split("\n")]


def unit_key(unit: str, is_code: bool) -> str:
    return lexical.without_comments(unit) if is_code else unit.strip()


def in_order(slots: Sequence[Slot | None]) -> list[int]:
    """The positions of the most cells that follow the template's order. Of two that are swapped, the first counts."""
    ends: list[int] = []
    starts: list[int] = []
    following: dict[int, int | None] = {}
    for position in reversed(range(len(slots))):
        if slot := slots[position]:
            length = bisect_left(ends, -slot.index)
            following[position] = starts[length - 1] if length else None
            ends[length : length + 1] = [-slot.index]
            starts[length : length + 1] = [position]
    found = []
    at = starts[-1] if starts else None
    while at is not None:
        found.append(at)
        at = following[at]
    return found


def _index(pairs: Iterable[tuple[str, Slot]]) -> dict[str, list[Slot]]:
    index: dict[str, list[Slot]] = {}
    for key, slot in pairs:
        index.setdefault(key, []).append(slot)
    return index
