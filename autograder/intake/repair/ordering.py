"""The order to run cells in: the student's, with the template's cells where they can do their job."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable

from autograder.course.model import Role
from autograder.intake.repair.index import Slot, TemplateIndex, in_order
from autograder.intake.repair.restoring import CellToGrade, as_released
from autograder.pysource import lexical

_MAX_MOVES = 50  # examined; each takes a pass over the notebook


def arrange(index: TemplateIndex, entries: list[CellToGrade], repairs: list[str]) -> list[CellToGrade]:
    """Put missing cells back, and order all of them so that each runs after the cells that it needs."""
    entries = _with_deleted_cells(index, entries, repairs)
    entries = _with_moves_undone(entries, repairs)
    entries = _stubs_before_answers(entries)
    entries = _leading_givens_first(index, entries)
    entries = _givens_after_their_answers(index, entries)
    return _tests_after_their_answers(index, entries, repairs)


def with_repeated_tests(index: TemplateIndex, entries: list[CellToGrade]) -> list[CellToGrade]:
    """Move each repeatable test to just after the last other cell that calls it."""
    if not index.repeatable:
        return entries
    places = {entry.slot: position for position, entry in enumerate(entries)}
    callers = [(at, entry.cell.source) for at, entry in enumerate(entries) if entry.cell.is_run and entry.runs]
    moves = {}
    for position, source in callers:
        if ".check(" in source:
            code = lexical.without_comments(source).replace("'", '"')
            for slot in (each for each in index.repeatable if each.cell.source.replace("'", '"') in code):
                if index.is_free_form or position > places[slot]:
                    moves[slot] = position + 1, entries[places[slot]]
    return _moved(entries, list(moves.values()))


class _Homes:
    """Where a template cell belongs: after its last predecessor that is in order. Ask in the template's order."""

    def __init__(self, entries: list[CellToGrade]) -> None:
        self._entries = entries
        self.anchors = in_order([entry.slot for entry in entries])
        self._indexes = [slot.index for position in self.anchors if (slot := entries[position].slot)]
        self._reached = 0

    def of(self, slot: Slot) -> int:
        before = bisect_right(self._indexes, slot.index)
        position = self.anchors[before - 1] + 1 if before else 0
        # The student's own cells may need what a given cell or stub sets up, unless they continue the answer above.
        sets_up = slot.is_code and slot.role is not Role.TEST
        if sets_up and not (before and self._entries[position - 1].answers):
            return position
        self._reached = _past_added(self._entries, max(position, self._reached), slot)
        return self._reached


def _with_deleted_cells(index: TemplateIndex, entries: list[CellToGrade], repairs: list[str]) -> list[CellToGrade]:
    accounted = {slot for entry in entries for slot in [entry.slot, *entry.answers]}
    missing = [slot for slot in index.slots if slot not in accounted]
    missing = [slot for slot in missing if slot.role in (Role.GIVEN, Role.TEST, Role.ANSWER) or slot.is_manual]
    if not missing:
        return entries
    homes = _Homes(entries)
    if homes.anchors:
        shown = (slot for slot in missing if slot.role is not Role.TEST or slot.is_shown_test)
        repairs += [f"{slot.label} was missing and was put in from the assignment" for slot in shown]
    return _moved(entries, [(homes.of(slot), as_released(slot)) for slot in missing])


def _with_moves_undone(entries: list[CellToGrade], repairs: list[str]) -> list[CellToGrade]:
    """Move tests back to their place, and other cells too if they cannot work where the student put them."""
    homes = _Homes(entries)
    anchors = set(homes.anchors)
    stubs = {entry.slot: position for position, entry in enumerate(entries) if not entry.cell.edited}
    moved: list[tuple[Slot, int]] = []
    above = -1
    for position, entry in enumerate(entries):
        if entry.slot:
            above = position
            if entry.runs and position not in anchors:
                moved.append((entry.slot, position))
        elif entry.runs and len(entry.answers) == 1 and stubs.get(entry.answers[0], above) < above:
            moved.append((entry.answers[0], position))
    adrift = {entries[position] for _, position in moved}
    moves = []
    for count, (slot, position) in enumerate(sorted(moved, key=lambda pair: pair[0].index)):
        home = homes.of(slot)
        if slot.is_repeatable and home <= position:
            continue  # the student asks for the test further down
        if slot.role is Role.TEST or (count < _MAX_MOVES and _works_better_at(entries, position, home, adrift)):
            moves.append((home, entries[position]))
            if home not in (position, position + 1):
                repairs.append(f"{slot.label} was out of place and was run where the assignment has it")
    return _moved(entries, moves)


def _past_added(entries: list[CellToGrade], position: int, slot: Slot) -> int:
    """The position after the student's added cells that start here, stopping at one for a later question."""
    while position < len(entries) and entries[position].slot is None:
        answers = entries[position].answers
        if answers and min(answer.index for answer in answers) > slot.index:
            break
        position += 1
    return position


def _works_better_at(entries: list[CellToGrade], position: int, home: int, adrift: set[CellToGrade]) -> bool:
    """Whether a moved cell should go `home`, judged by which cells use which names."""
    entry, is_late = entries[position], home <= position
    start, stop = sorted((home, position))
    earlier = _bound(other for other in entries[:start] if other not in adrift)
    own = _bound([entry]) - earlier
    passed = [other for other in entries[start:stop] if other not in adrift]
    others = [*passed, *adrift.difference([entry])]

    def needs(cells: list[CellToGrade]) -> bool:
        return bool(entry.mentions & (_bound(cells) - earlier - entry.bindings))

    def is_needed_by(cells: list[CellToGrade]) -> bool:
        return any(cell.mentions & own - cell.bindings for cell in cells if cell.cell.role is not Role.TEST)

    if not entry.cell.edited:
        return is_late or not is_needed_by(passed)
    other_answers = _bound(other for other in passed if other.answers and other.answers != entry.answers)
    reuses_a_name = any(slot.provides & other_answers for slot in entry.answers)
    if is_late:
        return (reuses_a_name or is_needed_by(others)) and not needs(passed)
    return (reuses_a_name or needs(others)) and not is_needed_by(passed)


def _bound(entries: Iterable[CellToGrade]) -> set[str]:
    return {name for e in entries if e.cell.edited or e.cell.role is Role.GIVEN for name in e.bindings | e.imports}


def _moved(entries: list[CellToGrade], moves: list[tuple[int, CellToGrade]]) -> list[CellToGrade]:
    """Put each entry before the one now at its position, taking it from where it was."""
    if not moves:
        return entries
    moving = {entry for _, entry in moves}
    keyed = [(position, 0, entry) for position, entry in moves]
    keyed += [(position, 1, entry) for position, entry in enumerate(entries) if entry not in moving]
    return [entry for _, _, entry in sorted(keyed, key=lambda item: item[:2])]


def _stubs_before_answers(entries: list[CellToGrade]) -> list[CellToGrade]:
    """An untouched stub may hold set-up, so it runs, but never after the cell that answers it."""
    first: dict[Slot, int] = {}
    moves = []
    for position, entry in enumerate(entries):
        for slot in entry.answers:
            if entry.runs:
                first.setdefault(slot, position)
        if entry.slot in first and entry.runs and not entry.cell.edited:
            moves.append((first[entry.slot], entry))
    return _moved(entries, moves)


def _leading_givens_first(index: TemplateIndex, entries: list[CellToGrade]) -> list[CellToGrade]:
    """Run the opening given cells first, up to one that the student changed, or put a cell of their own before."""
    positions = {entry.slot: position for position, entry in enumerate(entries)}
    given: set[str] = set()
    to_come = {name for slot in index.leading for name in slot.bindings | slot.imports}
    changed: set[str] = set()
    hoisted: list[CellToGrade] = []
    end = 0
    for slot in index.leading:
        entry, is_after_a_step = entries[positions[slot]], False
        for other in entries[end : positions[slot]]:
            if other.slot is None and other.runs:
                # One that needs a later given cell cannot work where it stands.
                is_early = bool(other.mentions & to_come - given - other.bindings - other.imports)
                changed |= other.bindings & given if is_early else other.bindings
                is_step = not all(map(lexical.is_import, lexical.statements(other.cell.source)))
                is_after_a_step |= bool(hoisted) and is_step and not is_early
        if entry.cell.edited or is_after_a_step or slot.mentions & changed:
            break
        hoisted.append(entry)
        given |= slot.bindings | slot.imports
        end = max(end, positions[slot] + 1)
    waiting = iter(hoisted)
    leading = {entry.slot for entry in hoisted}
    head = [next(waiting) if e.slot in leading else e for e in entries[:end] if e.slot in leading or not e.runs]
    return head + [entry for entry in entries[:end] if entry.runs and entry.slot not in leading] + entries[end:]


def _givens_after_their_answers(index: TemplateIndex, entries: list[CellToGrade]) -> list[CellToGrade]:
    """A given cell that uses an answer waits until the student's code has bound its name."""
    if not index.dependent:
        return entries
    positions = {entry.slot: position for position, entry in enumerate(entries)}
    first: dict[tuple[Slot, str], int] = {}
    for position, entry in enumerate(entries):
        for slot in entry.answers:
            for name in slot.provides & (entry.bindings | entry.imports):
                first.setdefault((slot, name), position + 1)
    dependent = set(index.dependent)
    ready: dict[str, int] = {}
    moves = []
    for slot in index.slots:
        if slot.is_answer:
            ready |= {name: first.get((slot, name), 0) for name in slot.provides}
        elif slot in dependent:
            due = max((ready.get(name, 0) for name in slot.mentions), default=0)
            if due > positions[slot]:
                moves.append((due, entries[positions[slot]]))
            ready |= dict.fromkeys(slot.bindings, max(due, positions[slot] + 1))
    return _moved(entries, moves)


def _tests_after_their_answers(
    index: TemplateIndex, entries: list[CellToGrade], repairs: list[str]
) -> list[CellToGrade]:
    """A test waits for all that precedes it in the template, unless a name that it reads is bound anew by then."""
    positions = {entry.slot: position for position, entry in enumerate(entries)}
    if not any(slot.role is Role.TEST for slot in index.slots):
        return entries
    done = _completions(entries)
    rebound: dict[str, list[int]] = {}
    moves = []
    everything = nearest = 0
    tested = False
    for slot in index.slots:
        if slot.role is not Role.TEST:
            if slot in done:
                if slot.is_answer and tested:
                    nearest, tested = 0, False
                nearest = max(nearest, done[slot])
                everything = max(everything, done[slot])
            continue
        tested = True
        if slot.is_repeatable and _is_answered_in(entries[: positions[slot]], slot):
            continue  # it runs where the student calls it, as it did for them
        due = nearest = max(nearest, positions[slot])
        if everything > due:
            rebound = rebound or _binding_positions(entries)
            places = [rebound[name] for name in slot.mentions if name in rebound]
            if not any(p[0] < due and bisect_right(p, due - 1) < bisect_right(p, everything - 1) for p in places):
                due = everything
        if due > positions[slot]:
            moves.append((due, entries[positions[slot]]))
            repairs.append(f"{slot.label} was run later, after the cells that it tests")
    return _moved(entries, moves)


def _is_answered_in(entries: list[CellToGrade], test: Slot) -> bool:
    return any(answer.cell.question == test.cell.question for entry in entries for answer in entry.answers)


def _completions(entries: list[CellToGrade]) -> dict[Slot, int]:
    """For each answer and given cell, the position after its last cell and the added helpers that it calls."""
    helpers: dict[str, int] = {}
    seen: set[str] = set()
    if any(entry.runs and entry.slot is None for entry in entries):
        for position, entry in enumerate(entries):
            if entry.runs and entry.slot is None:
                helpers |= dict.fromkeys((lexical.definitions(entry.cell.source) | entry.imports) - seen, position)
            seen |= entry.bindings | entry.imports
    ends = list(range(1, len(entries) + 1))
    done: dict[Slot, int] = {}
    for position in reversed(range(len(entries))):
        entry = entries[position]
        if not entry.runs:
            continue
        if helpers and entry.cell.edited:
            later = [helpers[name] for name in entry.mentions if helpers.get(name, 0) > position]
            ends[position] = max([position + 1, *(ends[at] for at in later)])
        for slot in entry.answers or ([entry.slot] if entry.slot and entry.slot.role is Role.GIVEN else []):
            end = ends[position]
            if entry.answers and slot not in done:
                end = _past_added(entries, end, slot)
            done[slot] = max(done.get(slot, 0), end)
    return done


def _binding_positions(entries: list[CellToGrade]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, entry in enumerate(entries):
        if entry.cell.role is not Role.TEST:
            for name in entry.bindings:
                positions.setdefault(name, []).append(position)
    return positions
