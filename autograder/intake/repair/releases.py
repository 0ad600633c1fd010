"""Updating a copy of an earlier release: the instructor's corrections apply, and the student's work stays."""

from __future__ import annotations

import builtins
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice, takewhile

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.model import Role, Template
from autograder.course.notebooks import RawCell
from autograder.intake.repair.corrections import closest, fit, line_key, line_keys, merged
from autograder.intake.repair.index import Slot, TemplateIndex, unit_key, units
from autograder.intake.repair.matching import Match, grade_id, match_cells
from autograder.pysource import lexical

_ALIKE = 0.4  # for two versions of one cell, at the same place
_MAX_REMOVED = 100  # questions of one notebook that are looked into


class _Version(Struct):
    """One release of a template."""

    index: TemplateIndex
    current: dict[Slot, Slot]  # what each of its cells has become; those that were removed are absent
    lines: frozenset[str]
    given_lines: frozenset[str]  # outside the answers


def match_to_any_release(
    index: TemplateIndex, cells: list[RawCell], is_script: bool, plain: bool, repairs: list[str], as_written: bool
) -> list[Match]:
    """Like `match_cells`, for a copy of whichever release. The matches name the current template's cells.

    With `as_written`, a correction to a stub is not carried into the answer that was built on it.
    """
    if not index.earlier:
        return _without_unknown_questions(index, match_cells(index, cells, is_script, plain), repairs)
    versions = _versions(index)
    written = line_keys("\n".join(cell.source for cell in cells))
    labels = {grade_id(cell) for cell in cells}
    own = max(versions, key=lambda v: (fit(v.lines, written), len(labels & v.index.by_id.keys())))
    code = (line for cell in cells if cell.kind == "code" for line in lexical.lines(cell.source))
    used = lexical.words("\n".join(line for line in code if line_key(line) not in own.given_lines))  # by their own code
    matches: list[Match] = []
    is_retired = False
    for match in match_cells(own.index, cells, is_script, plain):
        # A cell that only another release has may have been pasted in, or may tip no balance between releases.
        version, slot = (own, match.slot) if match.slot else _by_label(versions, match.raw)
        if slot is None:
            matches.append(replace(match, is_retired=is_retired, is_certain=False))
        elif current := version.current.get(slot):
            matches.append(
                Match(_corrected(versions, current, match.raw, repairs, as_written), current, match.by_label)
            )
            matches += _still_needed(index, slot, used) if slot is not current else ()
        else:
            matches += _removed(index, slot, match.raw, used, repairs)
        if slot:
            is_retired = slot not in version.current and (slot.is_manual or slot.is_answer)
    return _without_unknown_questions(index, matches, repairs)


def _by_label(versions: list[_Version], raw: RawCell) -> tuple[_Version, Slot | None]:
    for version in versions:
        slots = version.index.by_text.get(lexical.normalized(raw.source), [])
        if slot := version.index.by_id.get(grade_id(raw) or "") or (slots[0] if len(slots) == 1 else None):
            return version, slot
    return versions[0], None


@lru_cache(maxsize=64)
def _versions(index: TemplateIndex) -> list[_Version]:
    """The current one comes first, so that it wins a tie."""
    found = [(index, {slot: slot for slot in index.slots})]
    for cells in index.earlier:
        old = TemplateIndex(Template(index.name, cells), frozenset(c.question for c in cells if c.question))
        found.append((old, _counterparts(old, index)))
    return [
        _Version(each, slots, _lines_of(each.slots), _lines_of(slot for slot in each.slots if not slot.is_answer))
        for each, slots in found
    ]


def _lines_of(slots: Iterable[Slot]) -> frozenset[str]:
    return line_keys("\n".join(slot.cell.source for slot in slots))


def _counterparts(old: TemplateIndex, new: TemplateIndex) -> dict[Slot, Slot]:
    """What each cell of the old template has become in the new: by id, else by text, else by place and likeness."""
    pairs: dict[Slot, Slot] = {}
    for slot in old.slots:
        is_named = slot.cell.id != f"cell-{slot.index}"
        other = (new.by_id.get(slot.cell.id) if is_named else None) or new.by_notebook_id.get(
            slot.cell.notebook_id or ""
        )
        # Some tools number the cells afresh on saving, and then an id names another cell.
        is_reused = (
            other and not (slot.is_answer and other.cell.id == slot.cell.id) and _has_moved(slot, other, old, new)
        )
        if other and not is_reused and other.is_answer == slot.is_answer and other not in pairs.values():
            pairs[slot] = other

    def key(slot: Slot, current: Slot | None) -> object:
        return current or (slot if slot.is_answer else lexical.normalized(slot.cell.source))

    taken = set(pairs.values())
    before, after = [key(s, pairs.get(s)) for s in old.slots], [key(s, s if s in taken else None) for s in new.slots]
    for kind, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        free = [slot for slot in new.slots[k:m] if slot not in taken]
        for slot in (slot for slot in old.slots[i:j] if slot not in pairs):
            fitting = (other for other in free if kind == "equal" or _is_revision(slot, other, pairs))
            if other := next(fitting, None):
                pairs[slot] = other
                free.remove(other)
    taken = set(pairs.values())
    for slot in (slot for slot in old.slots if slot not in pairs and not slot.is_answer):  # it was moved
        if other := next(
            (s for s in new.by_text.get(lexical.normalized(slot.cell.source), ()) if s not in taken), None
        ):
            pairs[slot] = other
    return pairs


def _has_moved(slot: Slot, other: Slot, old: TemplateIndex, new: TemplateIndex) -> bool:
    texts = lexical.normalized(slot.cell.source), lexical.normalized(other.cell.source)
    return texts[0] != texts[1] and (texts[0] in new.by_text or texts[1] in old.by_text)


def _is_revision(old: Slot, new: Slot, pairs: dict[Slot, Slot]) -> bool:
    if (old.is_answer, old.is_code) != (new.is_answer, new.is_code):
        return False
    if old.is_answer:  # stubs are all alike, but a renamed question keeps its prompt
        follows_its_prompt = any(a.index == old.index - 1 and b.index == new.index - 1 for a, b in pairs.items())
        return bool(old.provides & new.provides) or (follows_its_prompt and not old.definitions)
    return bool(old.bindings & new.bindings) or lexical.likeness(old.words, new.words) >= _ALIKE


def _corrected(versions: list[_Version], slot: Slot, raw: RawCell, repairs: list[str], as_written: bool) -> RawCell:
    """The student's cell, with the changes that the instructor made after the version that it is most like."""
    if slot.is_unchanged(raw.source):
        return raw
    texts = [old.cell.source for version in versions for old, current in version.current.items() if current is slot]
    base = closest(texts, raw.source)
    # A release can hold an answer by mistake, and a student who has the same one must keep it.
    is_blank = lexical.is_stub(base) if slot.is_code else "ANSWER HERE" in base.upper()
    may_hold_answer = slot.is_answer and not is_blank
    is_left_alone = as_written or (may_hold_answer and (slot.is_manual or lexical.is_stub(slot.cell.source)))
    if lexical.normalized(base) == lexical.normalized(raw.source) and not may_hold_answer:
        source = slot.cell.source
    elif slot.is_prose or (slot.is_answer and is_left_alone):
        return raw
    else:
        source = merged(base, slot.cell.source, raw.source, slot.is_answer)
    if source == raw.source:
        return raw
    if slot.is_code:
        repairs.append(f"{slot.label} was from an earlier release and was brought up to date")
    return replace(raw, source=source)


def _removed(index: TemplateIndex, slot: Slot, raw: RawCell, used: frozenset[str], repairs: list[str]) -> list[Match]:
    """What is left of a cell that the assignment no longer has: the student's own code, and what that code needs."""
    if slot.is_answer:
        if slot.is_unchanged(raw.source):
            return []
        repairs.append(f"{slot.label} answers a question that the assignment no longer has, and is not marked")
        return [Match(raw, is_retired=True)]
    released = {unit_key(unit, slot.is_code) for unit in units(slot.cell.source, slot.is_code)}
    own = "".join(unit for unit in units(raw.source, slot.is_code) if unit_key(unit, slot.is_code) not in released)
    kept = [Match(RawCell(raw.kind, own.strip("\n")), is_retired=True)] if own.strip() else []
    return [*_still_needed(index, slot, used), *kept]


def _still_needed(index: TemplateIndex, old: Slot, used: frozenset[str]) -> list[Match]:
    """The statements of an old given cell that define a name which the student uses and the assignment has dropped."""
    if old.role is not Role.GIVEN:
        return []
    current = {name for slot in index.slots for name in slot.bindings | slot.imports}
    if not (dropped := (old.bindings | old.imports) - current - vars(builtins).keys()):
        return []
    needed: list[str] = []
    for statement in reversed(lexical.statements(old.cell.source)):
        names = lexical.bindings(statement) | lexical.imports(statement)
        if names & dropped & (used | {"*"}) and not lexical.bindings(statement) & current:
            needed.insert(0, statement.strip("\n"))
            used |= lexical.words(statement)
    return [Match(RawCell("code", "\n".join(needed)), is_retired=True)] if needed else []


def _without_unknown_questions(index: TemplateIndex, matches: list[Match], repairs: list[str]) -> list[Match]:
    """Where no release was recorded, a removed written question still shows by its metadata.

    That is trusted only if each of today's written questions is there too, so that none can have been renamed.
    """
    unknown = [
        at for at, match in enumerate(matches) if not (match.slot or match.is_retired) and _is_written(match.raw)
    ]
    if not unknown or not {slot for slot in index.slots if slot.is_manual} <= {match.slot for match in matches}:
        return matches
    for at in unknown[:_MAX_REMOVED]:
        label = f"cell {grade_id(matches[at].raw)!r}"
        repairs.append(f"{label} answers a question that the assignment no longer has, and is not marked")
        above = matches[at - 1]
        if at and above.slot is None and above.raw.kind != "code" and not matches[at].raw.nbgrader.get("task"):
            above.is_retired = True  # its prompt
        for following in takewhile(lambda match: match.slot is None, islice(matches, at, None)):
            following.is_retired, following.is_certain = True, following is matches[at]
    return matches


def _is_written(raw: RawCell) -> bool:
    marks = raw.nbgrader
    return bool(grade_id(raw) and (marks.get("task") or (marks.get("solution") and marks.get("grade"))))
