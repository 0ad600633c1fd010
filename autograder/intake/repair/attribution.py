"""Which questions a student's added cells answer."""

from __future__ import annotations

from bisect import bisect_right

from autograder.course.model import Role
from autograder.intake.model import Cell
from autograder.intake.repair.index import Slot, TemplateIndex
from autograder.intake.repair.restoring import CellToGrade, continues_block
from autograder.pysource import lexical

_WORDS_IN_AN_ANSWER = 4  # for prose that lies far from the question


def attribute(
    index: TemplateIndex, entries: list[CellToGrade], repairs: list[str], comments: str = ""
) -> list[CellToGrade]:
    """Give each added cell to the question that it answers. `comments` is the prose of a script."""
    entries = _rejoin(entries, repairs)
    answered = {slot for entry in entries for slot in entry.answers}
    _by_names(index, entries, answered)
    _by_neighbours(entries, answered)
    for slot in dict.fromkeys(s for entry in entries if entry.cell.role is Role.ADDED for s in entry.answers):
        if slot not in answered and any(entry.slot for entry in entries):
            repairs.append(f"{slot.label} was answered in an added cell")
    return entries + _stray_answers(index, entries, comments, repairs)


def _rejoin(entries: list[CellToGrade], repairs: list[str]) -> list[CellToGrade]:
    """Join an answer that was split inside a block, where the second part lost its metadata."""
    groups: list[list[CellToGrade]] = []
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


def _give(entry: CellToGrade, slot: Slot) -> None:
    if slot not in entry.answers:
        entry.answers.append(slot)
    if entry.cell.role is Role.ADDED:
        entry.cell.question = slot.cell.question if len(entry.answers) == 1 else None


def _by_names(index: TemplateIndex, entries: list[CellToGrade], answered: set[Slot]) -> None:
    """A cell answers a question if it binds one of that answer's names, and the answer's own cell does not."""
    bound: set[str] = set()
    settled = {(slot, name) for entry in entries for slot in entry.answers for name in entry.bindings}
    here = -1
    for entry in entries:
        if entry.slot:
            here = entry.slot.index
        if entry.cell.edited:
            for name in sorted((entry.bindings | entry.imports) & index.providers.keys()):
                slots = index.providers[name]
                slot = slots[max(bisect_right(slots, here, key=lambda slot: slot.index) - 1, 0)]
                if entry.cell.role is Role.ADDED:
                    is_missing = slot not in answered or name not in bound
                else:
                    is_missing = slot not in answered and len(slots) == 1 and name in slot.definitions
                if is_missing and (slot, name) not in settled:
                    _give(entry, slot)
        if entry.cell.edited or entry.cell.role is Role.GIVEN:
            bound |= entry.bindings


def _by_neighbours(entries: list[CellToGrade], answered: set[Slot]) -> None:
    """Cells that follow an answer or task continue it. Those just above a blank written answer are that answer."""
    above: Slot | None = None
    loose: list[CellToGrade] = []
    for entry in entries:
        if entry.slot:
            if entry.slot.is_manual and entry.slot.is_answer:
                for other in loose:
                    if entry.slot not in answered or (not other.runs and not entry.slot.is_code):
                        _give(other, entry.slot)
            above, loose = entry.slot, []
        elif entry.cell.role is Role.ADDED and not entry.answers and not entry.is_retired:
            if above and (above.is_manual or (above.is_answer and entry.runs and above not in answered)):
                _give(entry, above)
            else:
                loose.append(entry)


def _stray_answers(
    index: TemplateIndex, entries: list[CellToGrade], comments: str, repairs: list[str]
) -> list[CellToGrade]:
    """Show the marker whatever else could answer a blank written question, so that it gets no automatic zero."""
    edited = [entry.cell for entry in entries if entry.cell.edited]
    with_any = {cell.question for cell in edited}
    with_text = {cell.question for cell in edited if cell.kind != "code" or cell.role is Role.ANSWER}
    manual = (slot for slot in index.slots if slot.is_manual)
    blank = [slot for slot in manual if slot.cell.question not in (with_text if slot.is_prose else with_any)]
    if not blank:
        return []
    stray = [entry for entry in entries if entry.slot is None and entry.may_be_stray]
    written = [entry.cell for entry in stray if not entry.runs and _could_be_an_answer(entry.cell)]
    prose = "\n\n".join(filter(None, [*(cell.source for cell in written), comments]))
    attachments = {name: value for cell in written for name, value in cell.attachments.items()}
    running = (entry for entry in entries if entry.runs and entry.may_be_stray)
    code = "\n\n".join(entry.cell.source for entry in running if entry.slot is None or len(entry.answers) > 1)
    code = code and f"````python\n{code}\n````"
    present = {entry.slot for entry in entries}.difference(slot for entry in entries for slot in entry.answers)
    found = []
    for slot in blank:
        takes_code = not slot.is_prose and slot not in present
        text = code if takes_code and code else "" if slot.is_code else prose
        if text:
            repairs.append(f"{slot.label} is blank, so what the student wrote elsewhere is shown for marking")
            cell = Cell(text, "markdown", Role.ADDED, None, slot.cell.question, True, [], attachments, is_gathered=True)
            found.append(CellToGrade(cell))
            found[-1].answers = [slot]
    return found


def _could_be_an_answer(cell: Cell) -> bool:
    """Whether it has a picture, or enough words apart from headings."""
    return bool(cell.attachments) or len(lexical.without_comments(cell.source).split()) >= _WORDS_IN_AN_ANSWER
