"""The order to run cells in: the student's, with the template's cells where they can do their job."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable

from autograder.course.model import Role
from autograder.intake import lexical
from autograder.intake.layout import Layout, Slot, in_order
from autograder.intake.restoring import Entry, as_released

_MAX_MOVES_EXAMINED = 50  # each takes a pass over the notebook


def arrange(layout: Layout, entries: list[Entry], repairs: list[str]) -> list[Entry]:
    entries = _with_every_slot(layout, entries, repairs)
    entries = _stubs_before_answers(entries)
    entries = _leading_givens_first(layout, entries)
    entries = _givens_after_their_answers(layout, entries)
    return _tests_after_their_answers(layout, entries, repairs)


def _with_every_slot(layout: Layout, entries: list[Entry], repairs: list[str]) -> list[Entry]:
    """Put deleted cells, and moved ones that cannot work where they are, after the cell that precedes them."""
    slots = [entry.slot for entry in entries]
    anchors = in_order(slots)
    indexes = [slot.index for position in anchors if (slot := slots[position])]

    def place(slot: Slot) -> int:
        before = bisect_right(indexes, slot.index)
        position = anchors[before - 1] + 1 if before else 0
        if before and slot.role is not Role.GIVEN:
            return _past_added(entries, position, slot)
        return position

    returning: list[tuple[int, Entry]] = []
    present, answered = set(slots), {slot for entry in entries for slot in entry.answers}
    for slot in layout.slots:
        needed = slot.role in (Role.GIVEN, Role.TEST) or slot.is_answer or slot.is_manual
        if needed and slot not in present and slot not in answered:
            returning.append((place(slot), as_released(slot)))
            if anchors:
                repairs.append(f"{slot.label} was missing and was put in from the assignment")
    moved = sorted({position for position, slot in enumerate(slots) if slot}.difference(anchors))
    for count, position in enumerate(moved):
        entry, slot = entries[position], slots[position]
        if slot and entry.runs:
            home = place(slot)
            if slot.role is Role.TEST or (count < _MAX_MOVES_EXAMINED and _works_better_at(entries, position, home)):
                returning.append((home, entry))
                repairs.append(f"{slot.label} was moved and was put back")
    return _moved(entries, sorted(returning, key=lambda pair: pair[1].slot.index if pair[1].slot else 0))


def _past_added(entries: list[Entry], position: int, slot: Slot) -> int:
    """Skip the student's own cells, up to one that belongs to a later question."""
    while position < len(entries) and entries[position].slot is None:
        answers = entries[position].answers
        if answers and min(answer.index for answer in answers) > slot.index:
            break
        position += 1
    return position


def _works_better_at(entries: list[Entry], position: int, home: int) -> bool:
    """Going by which cells use which names. Where neither place needs it, only an untouched cell goes back."""
    entry = entries[position]
    passed = entries[home:position] if home <= position else entries[position + 1 : home]
    earlier = _bound(entries[: min(home, position)])
    needs_them = bool(entry.mentions & (_bound(passed) - earlier - entry.bindings))
    own = _bound([entry]) - earlier
    is_needed = any(other.mentions & own - other.bindings for other in passed if other.cell.role is not Role.TEST)
    for_home, against = (is_needed, needs_them) if home <= position else (needs_them, is_needed)
    return not against and (for_home or not entry.cell.edited)


def _bound(entries: Iterable[Entry]) -> set[str]:
    return {name for e in entries if e.cell.edited or e.cell.role is Role.GIVEN for name in e.bindings | e.imports}


def _moved(entries: list[Entry], moves: list[tuple[int, Entry]]) -> list[Entry]:
    """Put each entry before the one now at its position, taking it from where it was."""
    if not moves:
        return entries
    moving = {entry for _, entry in moves}
    keyed = [(position, 0, entry) for position, entry in moves]
    keyed += [(position, 1, entry) for position, entry in enumerate(entries) if entry not in moving]
    return [entry for _, _, entry in sorted(keyed, key=lambda item: item[:2])]


def _stubs_before_answers(entries: list[Entry]) -> list[Entry]:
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


def _leading_givens_first(layout: Layout, entries: list[Entry]) -> list[Entry]:
    """As far as the student changed neither them nor the given data that they read."""
    positions = {entry.slot: position for position, entry in enumerate(entries)}
    leading = set(layout.leading)
    given: set[str] = set()
    changed: set[str] = set()
    hoisted: list[Entry] = []
    end = 0
    for slot in layout.leading:
        entry = entries[positions[slot]]
        for other in entries[end : positions[slot]]:
            if other.slot is None:
                changed |= other.bindings & given
        if entry.cell.edited or slot.mentions & changed:
            break
        hoisted.append(entry)
        given |= slot.bindings
        end = max(end, positions[slot] + 1)
    waiting = iter(hoisted)
    leading = {entry.slot for entry in hoisted}
    head = [next(waiting) if e.slot in leading else e for e in entries[:end] if e.slot in leading or not e.runs]
    return head + [entry for entry in entries[:end] if entry.runs and entry.slot not in leading] + entries[end:]


def _givens_after_their_answers(layout: Layout, entries: list[Entry]) -> list[Entry]:
    """A given cell that uses an answer waits until the student's code has bound its name."""
    if not layout.dependent:
        return entries
    positions = {entry.slot: position for position, entry in enumerate(entries)}
    first: dict[tuple[Slot, str], int] = {}
    for position, entry in enumerate(entries):
        for slot in entry.answers:
            for name in slot.provides & (entry.bindings | entry.imports):
                first.setdefault((slot, name), position + 1)
    dependent = set(layout.dependent)
    ready: dict[str, int] = {}
    moves = []
    for slot in layout.slots:
        if slot.is_answer:
            ready |= {name: first.get((slot, name), 0) for name in slot.provides}
        elif slot in dependent:
            due = max((ready.get(name, 0) for name in slot.mentions), default=0)
            if due > positions[slot]:
                moves.append((due, entries[positions[slot]]))
            ready |= dict.fromkeys(slot.bindings, max(due, positions[slot] + 1))
    return _moved(entries, moves)


def _tests_after_their_answers(layout: Layout, entries: list[Entry], repairs: list[str]) -> list[Entry]:
    """A test waits for all that precedes it in the template, unless a name that it reads is bound anew by then."""
    positions = {entry.slot: position for position, entry in enumerate(entries)}
    if not any(slot.role is Role.TEST for slot in layout.slots):
        return entries
    done = _completions(entries)
    rebound: dict[str, list[int]] = {}
    moves = []
    everything = nearest = 0
    tested = False
    for slot in layout.slots:
        if slot.role is not Role.TEST:
            if slot in done:
                if slot.is_answer and tested:
                    nearest, tested = 0, False
                nearest = max(nearest, done[slot])
                everything = max(everything, done[slot])
            continue
        tested = True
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


def _completions(entries: list[Entry]) -> dict[Slot, int]:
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


def _binding_positions(entries: list[Entry]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, entry in enumerate(entries):
        if entry.cell.role is not Role.TEST:
            for name in entry.bindings:
                positions.setdefault(name, []).append(position)
    return positions
