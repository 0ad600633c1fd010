"""From matched cells to the cells to grade: the template's are restored, and nothing of the student's is lost."""

from __future__ import annotations

import hashlib
from functools import cached_property
from itertools import combinations, groupby

from msgspec.structs import replace

from autograder.course.model import Role
from autograder.course.notebooks import RawCell
from autograder.intake.model import Cell
from autograder.intake.repair.index import Slot, in_order, unit_key, units
from autograder.intake.repair.matching import Match
from autograder.pysource import lexical

_SAME_STATEMENT = 0.6
_MAX_CHECKSUM_WORK = 20_000_000  # characters hashed for one cell
_COMPARISONS_PER_STATEMENT = 50


class CellToGrade:
    """A cell, with what is known so far about the template cell that it is and the questions that it answers."""

    def __init__(self, cell: Cell, slot: Slot | None = None) -> None:
        self.cell = cell
        self.slot = slot  # set on one entry for each slot
        self.answers: list[Slot] = [slot] if slot and slot.is_answer and cell.edited else []
        self.runs = cell.kind == "code" and cell.role is not Role.TRY_IT
        self.is_retired = False  # of a question that was removed, so it continues no other
        self.may_be_stray = True  # it could be the misplaced answer to a blank question

    @cached_property
    def bindings(self) -> set[str]:
        return lexical.bindings(self.cell.source) if self.runs else set()

    @cached_property
    def imports(self) -> set[str]:
        return lexical.imports(self.cell.source) if self.runs else set()

    @cached_property
    def mentions(self) -> frozenset[str]:
        if self.slot and not self.cell.edited:
            return self.slot.mentions
        return lexical.words(lexical.without_comments(self.cell.source) if self.runs else "")


def as_released(slot: Slot, raw: RawCell | None = None) -> CellToGrade:
    """The template's own version of a cell, with the outputs and attachments of the student's copy."""
    cell = slot.cell
    # A notebook that has been through another grader holds the hidden tests' output in its test cells.
    outputs, attachments = (raw.outputs, raw.attachments) if raw and slot.role is not Role.TEST else ([], {})
    return CellToGrade(
        Cell(cell.source, cell.kind, cell.role, cell.id, cell.question, False, outputs, attachments), slot
    )


def added(raw: RawCell, source: str | None = None) -> CellToGrade:
    """A cell that is the student's own."""
    source = raw.source if source is None else source
    return CellToGrade(Cell(source, raw.kind, Role.ADDED, outputs=raw.outputs, attachments=raw.attachments))


def written_answer(slot: Slot, text: str) -> CellToGrade:
    """A cell for an answer that a script gives in a comment, under its question's name."""
    entry = CellToGrade(Cell(text, "markdown", Role.ADDED, question=slot.cell.question))
    entry.answers, entry.may_be_stray = [slot], False
    return entry


def restore(matches: list[Match], repairs: list[str]) -> list[CellToGrade]:
    """The cells to grade, in the student's order, with the template's text put back where they may not change it."""
    runs: dict[Slot, list[list[int]]] = {}  # for each slot, the positions of its cells, neighbours together
    entries: list[list[CellToGrade]] = [[] for _ in matches]
    for slot, group in groupby(range(len(matches)), lambda position: matches[position].slot):
        if slot:
            runs.setdefault(slot, []).append(list(group))
        else:
            for position in group:
                raw = matches[position].raw
                if raw.source.strip() or raw.attachments:
                    entries[position] = [entry := added(raw)]
                    entry.is_retired = matches[position].is_retired
                    entry.may_be_stray = not (entry.is_retired and matches[position].is_certain)
    if any(len(own) > 1 for own in runs.values()):
        in_place = set(in_order([match.slot for match in matches]))
        for own in runs.values():
            own.sort(key=in_place.isdisjoint)
    for slot, own in runs.items():
        raw = matches[own[0][0]].raw
        once = len(own) == len(own[0]) == 1
        if once and raw.source == slot.cell.source and raw.kind == slot.cell.kind and not raw.attachments:
            entries[own[0][0]] = [as_released(slot, raw)]
            continue
        if not once:
            repairs.append(f"{slot.label} was split or copied")
        cells = [[matches[position].raw for position in run] for run in own]
        restored = (_answer if slot.is_answer else _supplied)(slot, cells, repairs)
        for run, found in zip(own, restored, strict=True):
            entries[run[0]] = found
    return [entry for found in entries for entry in found]


def _answer(slot: Slot, runs: list[list[RawCell]], repairs: list[str]) -> list[list[CellToGrade]]:
    """The cells to grade for each run of copies of an answer cell. Untouched copies give way to answered ones."""
    answered = [[raw for raw in run if _is_answered(slot, raw)] for run in runs]
    if not any(answered):
        return [[as_released(slot, runs[0][0])], *([] for _ in runs[1:])]
    has_code = any(raw.kind == "code" for run in answered for raw in run)
    defined = {name for run in answered for raw in run if raw.kind == "code" for name in lexical.bindings(raw.source)}
    restored: list[list[CellToGrade]] = []
    seen: set[str] = set()
    for run in answered:
        found: list[CellToGrade] = []
        is_first = not seen
        for raw in _rejoined(run):
            text = lexical.normalized(raw.source)
            # Making a cell Markdown or raw is also how people switch off an old attempt.
            switched_off = has_code and raw.kind != "code" and lexical.bindings(raw.source) <= defined
            entry = added(raw) if slot.is_code and switched_off else _answer_entry(slot, raw, repairs)
            # A copy elsewhere is often the start of something else.
            continues = is_first or (text not in seen and lexical.definitions(raw.source) & slot.definitions)
            if entry.slot and not (continues or slot.is_manual):
                entry = added(raw)
            seen.add(text)
            found.append(entry)
        restored.append(found)
    for entry in [entry for found in restored for entry in found if entry.slot][1:]:
        entry.slot = None
    return restored


def _is_answered(slot: Slot, raw: RawCell) -> bool:
    if not raw.source.strip() or slot.is_unchanged(raw.source):
        return bool(raw.attachments) and "attachment:" not in slot.cell.source
    return True


def _rejoined(run: list[RawCell]) -> list[RawCell]:
    """Neighbours without exact repeats, and with code that was split inside a block made whole."""
    groups: list[list[RawCell]] = []
    for raw in run:
        last = groups[-1][-1] if groups else None
        if last and (last.source, last.kind, last.attachments) == (raw.source, raw.kind, raw.attachments):
            continue
        if last and last.kind == raw.kind == "code" and continues_block(last.source, raw.source):
            groups[-1].append(raw)
        else:
            groups.append([raw])
    return [_joined(group) for group in groups]


def continues_block(above: str, source: str) -> bool:
    """Whether `source` is indented as the rest of a block that `above` leaves open."""
    if not lexical.without_comments(source).startswith((" ", "\t")):
        return False
    last = lexical.without_comments(above).rpartition("\n")[2]
    return last.startswith((" ", "\t")) or last.endswith((":", ",", "(", "[", "{"))


def _joined(run: list[RawCell]) -> RawCell:
    if len(run) == 1:
        return run[0]
    attachments = {name: value for raw in run for name, value in raw.attachments.items()}
    outputs = [output for raw in run for output in raw.outputs]
    return RawCell(run[0].kind, "\n".join(raw.source for raw in run), None, {}, outputs, attachments)


def _answer_entry(slot: Slot, raw: RawCell, repairs: list[str]) -> CellToGrade:
    """An answer as code or as text, whichever the question needs, whatever kind of cell it was typed in."""
    source, kind = raw.source, raw.kind
    if slot.is_code and kind != "code":
        code = _without_heading_mark(slot, lexical.unfenced(source))
        if not (slot.is_manual and lexical.is_prose(code)):
            source, kind = code, "code"
            repairs.append(f"{slot.label} was a {raw.kind} cell and was run as code")
    elif not slot.is_code and kind == "code" and lexical.is_prose(source):
        kind = slot.cell.kind
        repairs.append(f"{slot.label} was a code cell and was read as text")
    cell = Cell(source, kind, Role.ANSWER, slot.cell.id, slot.cell.question, True, raw.outputs, raw.attachments)
    return CellToGrade(cell, slot)


def _without_heading_mark(slot: Slot, source: str) -> str:
    """Jupyter's digit keys make a cell Markdown and its first line a heading."""
    bare = source.lstrip("#").removeprefix(" ")
    return bare if bare.partition("\n")[0] == slot.cell.source.partition("\n")[0] else source


def _supplied(slot: Slot, runs: list[list[RawCell]], repairs: list[str]) -> list[list[CellToGrade]]:
    """The cells to grade for each run of copies of a given, test, try-it or text cell. The first is the real one."""
    first, *copies = [_joined(_without_stale_copies(slot, run)) for run in runs]
    restored = [_first_supplied(slot, first, repairs)]
    for raw in copies:
        if slot.role is Role.TEXT or (slot.role is Role.TEST and not slot.is_repeatable):
            restored.append(_additions(slot, raw))
        else:  # a given cell is often copied to load the data afresh, and an unlocked test to run it again
            skipped = slot.role is Role.TRY_IT and slot.is_unchanged(raw.source)
            restored.append([] if skipped else [added(raw)])
    return restored


def _without_stale_copies(slot: Slot, run: list[RawCell]) -> list[RawCell]:
    distinct = list({raw.source: raw for raw in run}.values())
    if len(distinct) > 1 and any(raw.kind == "code" for raw in distinct) and not slot.is_code:
        return [RawCell("code", raw.source) for raw in distinct]
    return distinct


def _first_supplied(slot: Slot, raw: RawCell, repairs: list[str]) -> list[CellToGrade]:
    """Keep a student's edit to an unlocked given cell. Restore any other cell, and keep what they added to it."""
    if slot.is_unchanged(raw.source):
        if raw.kind != slot.cell.kind:
            repairs.append(f"{slot.label} was made a {slot.cell.kind} cell again")
        return [as_released(slot, raw)]
    if slot.role is Role.TRY_IT:
        return [added(raw)] if raw.source.strip() else []
    typed = typed_since_release(raw)
    if typed is not None and not slot.is_unchanged(typed[0]):
        repairs.append(f"{slot.label} was from an earlier release and was brought up to date")
        if not typed[1].strip():
            return [as_released(slot, raw)]
        raw = replace(raw, source=f"{slot.cell.source}\n{typed[1]}")
    if slot.role is Role.GIVEN and not slot.cell.locked and _still_does_its_job(slot, raw):
        return [CellToGrade(Cell(raw.source, "code", Role.GIVEN, slot.cell.id, None, True, raw.outputs), slot)]
    additions = _additions(slot, raw)
    if slot.is_code or slot.cell.locked:
        repairs.append(
            f"{slot.label} was edited and was restored" + ", keeping the student's own lines" * bool(additions)
        )
    if slot.role is Role.TEST:
        return [*additions, as_released(slot)]
    return [as_released(slot, raw), *additions]


def _still_does_its_job(slot: Slot, raw: RawCell) -> bool:
    """Whether an edited given cell still mentions a name that it defined, rather than being emptied or typed over."""
    names = slot.bindings | slot.imports
    return raw.kind == "code" and (not names or bool(names & lexical.words(lexical.without_comments(raw.source))))


def typed_since_release(raw: RawCell) -> tuple[str, str] | None:
    """A locked cell's text as it was released, and the lines that the student has put in at one place since.

    nbgrader's checksum tells the two apart where no release was recorded. It is None if no such split fits it.
    """
    meta = raw.nbgrader
    if "checksum" not in meta or meta.get("solution") or not (meta.get("grade") or meta.get("locked")):
        return None
    lines = raw.source.split("\n")
    is_small = len(lines) ** 2 * len(raw.source) < _MAX_CHECKSUM_WORK
    for start, stop in [(0, 0), *(combinations(range(len(lines) + 1), 2) if is_small else ())]:
        released = "\n".join(lines[:start] + lines[stop:])
        if has_checksum_of(raw, released):
            return released, "\n".join(lines[start:stop])
    return None


def has_checksum_of(raw: RawCell, source: str) -> bool:
    """Whether nbgrader released this answer, test or locked cell with that text."""
    meta = raw.nbgrader
    grade, solution, points = bool(meta.get("grade")), bool(meta.get("solution")), meta.get("points")
    text = f"{source}{raw.kind}{grade}{solution}{not solution}{meta.get('grade_id')}"
    if grade and isinstance(points, int | float) and abs(points) < 1e9:
        text += str(float(points))
    return meta.get("checksum") == hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def _additions(slot: Slot, raw: RawCell) -> list[CellToGrade]:
    """What the student typed into a cell that is restored."""
    if slot.is_code:
        source = "".join(_own_statements(slot, raw.source))
    else:
        known = {line.strip() for text in slot.texts for line in text.split("\n")}
        source = "\n".join(line for line in raw.source.split("\n") if not line.strip() or line.strip() not in known)
    source = source.strip("\n")
    return [added(RawCell(raw.kind, source, attachments=raw.attachments))] if source.strip() else []


def _own_statements(slot: Slot, source: str) -> list[str]:
    """The statements that the student added, without the cell's own and without altered versions of those."""
    parts = [(part, unit_key(part, True)) for part in units(source, True)]
    known = {unit_key(part, True) for text in slot.texts for part in units(text, True)}
    present = {key for _, key in parts}
    lost = [unit for unit in slot.units if unit not in present]
    lost_names = lexical.bindings("\n".join(lost))
    lost_words = [lexical.words(unit) for unit in lost[:_COMPARISONS_PER_STATEMENT]]
    released = {line.strip() for line in lexical.lines(slot.cell.source)}

    def is_own(key: str) -> bool:
        if not key or key in known:
            return False
        if lexical.is_import(key):
            return True
        if names := lexical.bindings(key):
            return not names & lost_names
        if slot.role is Role.TEST and ("assert" in key or any(line.strip() in released for line in key.split("\n"))):
            return False
        words = lexical.words(key)
        return all(lexical.likeness(words, other) < _SAME_STATEMENT for other in lost_words)

    return [part for part, key in parts if is_own(key)]
