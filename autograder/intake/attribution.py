"""Which questions a student's added cells answer."""

from __future__ import annotations

from bisect import bisect_right

from autograder.course.model import Role
from autograder.intake import lexical
from autograder.intake.layout import Layout, Slot
from autograder.intake.model import Cell
from autograder.intake.restoring import Entry, continues_block

_WORDS_IN_AN_ANSWER = 4  # for prose that lies far from the question


def attribute(layout: Layout, entries: list[Entry], repairs: list[str], comments: str = "") -> list[Entry]:
    """`comments` is the prose of a script."""
    entries = _rejoin(entries, repairs)
    answered = {slot for entry in entries for slot in entry.answers}
    _by_names(layout, entries, answered)
    _by_neighbours(layout, entries, answered)
    for slot in dict.fromkeys(s for entry in entries if entry.cell.role is Role.ADDED for s in entry.answers):
        if slot not in answered and any(entry.slot for entry in entries):
            repairs.append(f"{slot.label} was answered in an added cell")
    return entries + _stray_answers(layout, entries, comments, repairs)


def _rejoin(entries: list[Entry], repairs: list[str]) -> list[Entry]:
    """An answer that was split inside a block, where the second part lost its metadata."""
    groups: list[list[Entry]] = []
    for entry in entries:
        head = groups[-1][0] if groups else None
        if (
            head
            and head.runs
            and head.answers
            and entry.runs
            and entry.cell.role is Role.ADDED
            and continues_block(groups[-1][-1].cell.source, entry.cell.source)
        ):
            groups[-1].append(entry)
        else:
            groups.append([entry])
    for group in groups:
        if len(group) > 1:
            group[0].cell.source = "\n".join(entry.cell.source for entry in group)
            repairs.append(f"{group[0].answers[0].label} was split inside a block and was joined again")
    return [group[0] for group in groups]


def _give(entry: Entry, slot: Slot) -> None:
    if slot not in entry.answers:
        entry.answers.append(slot)
    entry.cell.question = slot.cell.question if len(entry.answers) == 1 else None


def _by_names(layout: Layout, entries: list[Entry], answered: set[Slot]) -> None:
    """A cell answers a question if it binds one of that answer's names, and the answer's own cell does not."""
    bound: set[str] = set()
    settled = {(slot, name) for entry in entries for slot in entry.answers for name in entry.bindings}
    here = -1
    for entry in entries:
        if entry.slot:
            here = entry.slot.index
        names = entry.bindings | entry.imports if entry.cell.edited else entry.bindings
        for name in sorted(names & layout.providers.keys()) if entry.cell.edited else ():
            slots = layout.providers[name]
            slot = slots[max(bisect_right(slots, here, key=lambda slot: slot.index) - 1, 0)]
            if entry.cell.role is Role.ADDED:
                is_missing = slot not in answered or name not in bound
            else:
                is_missing = slot not in answered and len(slots) == 1 and name in slot.definitions
            if is_missing and (slot, name) not in settled:
                question = entry.cell.question
                _give(entry, slot)
                if entry.cell.role is not Role.ADDED:
                    entry.cell.question = question
        if entry.cell.edited or entry.cell.role is Role.GIVEN:
            bound |= names


def _by_neighbours(layout: Layout, entries: list[Entry], answered: set[Slot]) -> None:
    """Cells that follow an answer or task continue it; those just above a blank manual answer are it."""
    above: Slot | None = None
    loose: list[Entry] = []
    for entry in entries:
        if entry.slot:
            if entry.slot.is_manual and entry.slot.is_answer:
                for other in loose:
                    if entry.slot not in answered or (not other.runs and not entry.slot.is_code):
                        _give(other, entry.slot)
            above, loose = entry.slot, []
        elif entry.cell.role is Role.ADDED and not entry.answers:
            slot = above and _continued(layout, above)
            if slot and (slot.is_manual or (entry.runs and slot not in answered)):
                _give(entry, slot)
            else:
                loose.append(entry)


def _continued(layout: Layout, above: Slot) -> Slot | None:
    return above if above.is_answer or above.is_manual else None


def _stray_answers(layout: Layout, entries: list[Entry], comments: str, repairs: list[str]) -> list[Entry]:
    """A manual question is left blank only if nothing unaccounted for could be its answer. A marker decides."""
    shown = {entry.cell.question for entry in entries if entry.cell.edited}
    blank = [slot for slot in layout.slots if slot.is_manual and slot.cell.question not in shown]
    if not blank:
        return []
    present = {entry.slot for entry in entries}
    stray = [
        entry.cell
        for entry in entries
        if entry.cell.role is Role.ADDED and not any(s.is_manual for s in entry.answers) or len(entry.answers) > 1
    ]
    written = [cell for cell in stray if cell.kind != "code" and _is_prose(cell)]
    prose = "\n\n".join(filter(None, [*(cell.source for cell in written), comments]))
    attachments = {name: value for cell in written for name, value in cell.attachments.items()}
    code = "\n\n".join(cell.source for cell in stray if cell.kind == "code")
    shared = {slot for entry in entries for slot in entry.answers}
    found = []
    for slot in blank:
        text = prose
        if slot.is_code or not slot.is_answer:
            text = (
                f"````python\n{code}\n````"
                if code and (slot in shared or slot not in present)
                else prose * (not slot.is_code)
            )
        if text:
            repairs.append(f"{slot.label} is blank, so what the student wrote elsewhere is shown for marking")
            entry = Entry(Cell(text, "markdown", Role.ADDED, None, slot.cell.question, True, [], attachments))
            entry.answers = [slot]
            found.append(entry)
    return found


def _is_prose(cell: Cell) -> bool:
    return bool(cell.attachments) or len(lexical.without_comments(cell.source).split()) >= _WORDS_IN_AN_ANSWER
