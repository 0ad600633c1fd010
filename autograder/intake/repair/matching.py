"""Which template cell each of a student's cells stands for: by metadata, then id, content and position."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.model import Role
from autograder.course.notebooks import RawCell
from autograder.intake.repair.index import Slot, TemplateIndex, in_order, unit_key, units
from autograder.pysource import lexical

_ALIKE = 0.6
_COMPARISONS_PER_GAP = 5000


class Match(Struct):
    """One of the student's cells, and the template's cell that it stands for."""

    raw: RawCell
    slot: Slot | None = None  # several cells may stand for one slot
    by_label: bool = False  # by its metadata or id
    is_retired: bool = False  # it belongs to a part of an earlier release that has been removed
    is_certain: bool = True  # False for a cell that is retired only because it follows such a part


class _Gap(Struct):
    """What is still unmatched between two neighbouring matches."""

    slots: list[Slot]
    matches: list[Match]


def match_cells(index: TemplateIndex, cells: list[RawCell], is_script: bool, plain: bool) -> list[Match]:
    """Match by the surest sign first. A `plain` script has no cells, so it is only searched for the template's."""
    matches = _by_label(index, cells)
    _by_text(index, matches)
    if _unclaimed(index, matches):
        matches = _unmerged(index, matches, is_script and not plain)
        if not plain and not all(match.slot for match in matches):
            _by_names(index, matches, lexical.definitions, "code")
            for step in (_by_repeated_text, _by_likeness):
                for gap in _gaps(index, matches):
                    step(gap)
            _by_names(index, matches, lexical.bindings, "code")
            _by_names(index, matches, lexical.bindings, "markdown", "raw")
            for gap in _gaps(index, matches):
                _by_position(index, gap)
    _fragments(matches)
    return matches


def _unclaimed(index: TemplateIndex, matches: list[Match]) -> set[Slot]:
    return set(index.slots).difference(match.slot for match in matches)


def grade_id(cell: RawCell) -> str | None:
    """The cell's nbgrader id. nbgrader's editor leaves one behind on a cell that is no longer marked: that is none."""
    if "nbgrader" not in cell.metadata:
        return None
    marks = cell.nbgrader
    found = marks.get("grade_id")
    is_marked = marks.get("solution") or marks.get("grade") or marks.get("locked") or marks.get("task")
    return found if isinstance(found, str) and (is_marked or len(marks) == 1) else None


def _by_label(index: TemplateIndex, cells: list[RawCell]) -> list[Match]:
    """Match cells by their nbgrader id, or else by the notebook format's own id."""
    matches: list[Match] = []
    by_id = []
    for cell in cells:
        slot = index.by_id.get(grade_id(cell) or "")
        if slot is None and (slot := index.by_notebook_id.get(cell.id or "")):
            by_id.append(len(matches))
        matches.append(Match(cell, slot, slot is not None))
    # Some tools number the cells afresh on saving, and then an id names another cell.
    if any(_has_another_cells_text(index, matches[position]) for position in by_id):
        for position in by_id:
            matches[position] = Match(cells[position])
    return matches


def _has_another_cells_text(index: TemplateIndex, match: Match) -> bool:
    if match.slot is None or match.slot.is_unchanged(match.raw.source):
        return False
    return lexical.normalized(match.raw.source) in index.by_text


def _by_text(index: TemplateIndex, matches: list[Match]) -> None:
    """Match cells whose text is that of exactly one template cell."""
    for match in matches:
        if match.slot is None:
            slots = index.by_text.get(lexical.normalized(match.raw.source), [])
            if len(slots) == 1:
                match.slot = slots[0]


def _unmerged(index: TemplateIndex, matches: list[Match], exported: bool) -> list[Match]:
    """Cut out the template's cells that lie whole inside another, as after a merge or an export."""
    missing = _unclaimed(index, matches)
    wanted: dict[tuple[bool, str], list[Slot]] = {}
    for slot in reversed(index.slots):
        # Imports can run twice. A try-it cell's code in the student's own cell may be needed there.
        stays = slot.is_answer or (slot.role is Role.TRY_IT and not exported)
        if (
            slot in missing
            and slot.units
            and not stays
            and not (slot.is_code and all(map(lexical.is_import, slot.units)))
        ):
            wanted.setdefault((slot.is_code, slot.units[0]), []).append(slot)
    if not wanted:
        return matches
    return [piece for match in matches for piece in _pieces(match, wanted)]


def _pieces(match: Match, wanted: dict[tuple[bool, str], list[Slot]]) -> list[Match]:
    """Split one cell into the `wanted` template cells that it contains and the student's text between them."""
    raw, is_code = match.raw, match.raw.kind == "code"
    if raw.source.startswith("%%") or (match.slot and match.slot.is_unchanged(raw.source)):
        return [match]
    parts = units(raw.source, is_code)
    keyed = [(position, key) for position, part in enumerate(parts) if (key := unit_key(part, is_code))]
    keys = [key for _, key in keyed]
    pieces: list[Match] = []
    done = 0

    def keep(rest: list[str]) -> None:
        if source := "".join(rest).strip("\n"):
            pieces.append(replace(match, raw=replace(raw, source=source, outputs=[])))

    for at, (position, key) in enumerate(keyed):
        slots = wanted.get((is_code, key), []) if position >= done else []
        slot = next((slot for slot in slots[:-20:-1] if keys[at : at + len(slot.units)] == slot.units), None)
        if slot and not (match.slot and key in match.slot.units):
            slots.remove(slot)
            keep(parts[done:position])
            pieces.append(Match(RawCell(raw.kind, slot.cell.source), slot))
            done = keyed[at + len(slot.units) - 1][0] + 1
    if not pieces:
        return [match]
    keep(parts[done:])
    pieces[-1].raw.outputs = raw.outputs
    return pieces


def _by_names(index: TemplateIndex, matches: list[Match], names: Callable[[str], set[str]], *kinds: str) -> None:
    """A cell that binds the names of exactly one missing answer is that answer."""
    missing = _unclaimed(index, matches)
    for match in matches:
        if match.slot is None and match.raw.kind in kinds:
            slots = _known_by(index, names(match.raw.source))
            if len(slots) == 1 and slots <= missing:
                match.slot = slots.pop()
                missing.remove(match.slot)


def _known_by(index: TemplateIndex, names: set[str]) -> set[Slot]:
    """The answers that these names identify. A name that several answers bind identifies none."""
    return {slots[0] for name in names if len(slots := index.providers.get(name, [])) == 1}


def _gaps(index: TemplateIndex, matches: list[Match]) -> Iterator[_Gap]:
    """Each stretch where both the template and the student's notebook have unmatched cells."""
    missing = _unclaimed(index, matches)
    slots = [match.slot for match in matches]
    anchors = [(position, slot.index) for position in in_order(slots) if (slot := slots[position])]
    for (after, first), (before, last) in pairwise([(-1, -1), *anchors, (len(matches), len(index.slots))]):
        if last - first > 1 and before - after > 1:
            gap = _Gap(
                [slot for slot in index.slots[first + 1 : last] if slot in missing],
                [match for match in matches[after + 1 : before] if match.slot is None],
            )
            if gap.slots and gap.matches:
                yield gap


def _by_repeated_text(gap: _Gap) -> None:
    """Match, in order, cells whose text the template has several times, such as a stub."""
    waiting: dict[str, list[Slot]] = {}
    for slot in reversed(gap.slots):
        waiting.setdefault(lexical.normalized(slot.cell.source), []).append(slot)
    for match in gap.matches:
        if slots := waiting.get(lexical.normalized(match.raw.source)):
            match.slot = slots.pop()


def _by_likeness(gap: _Gap) -> None:
    """Match retyped or edited cells by their words. In a large gap, only cells near the same place are compared."""
    words = [lexical.words(match.raw.source) for match in gap.matches]
    bindings = [lexical.bindings(match.raw.source) for match in gap.matches]
    provided = {name for slot in gap.slots for name in slot.provides}
    reach = max(10, _COMPARISONS_PER_GAP // len(gap.slots))
    pairs = []
    for rank, slot in enumerate(gap.slots):
        middle = rank * len(words) // len(gap.slots)
        for at in range(max(middle - reach, 0), min(middle + reach, len(words))):
            if slot.is_answer:
                score = _ALIKE if bindings[at] & slot.provides and gap.matches[at].raw.kind == "code" else 0
            else:
                score = 0 if (bindings[at] & provided) - slot.bindings else lexical.likeness(slot.words, words[at])
            if score >= _ALIKE:
                pairs.append((-score, rank, at))
    taken = set()
    for _, rank, at in sorted(pairs):
        if rank not in taken and gap.matches[at].slot is None:
            taken.add(rank)
            gap.matches[at].slot = gap.slots[rank]


def _by_position(index: TemplateIndex, gap: _Gap) -> None:
    """The one missing answer of a kind takes the first cell; several take theirs in order if the numbers agree."""
    answers = [slot for slot in gap.slots if slot.is_answer]
    free = [m for m in gap.matches if m.raw.source.strip() and not _known_by(index, lexical.bindings(m.raw.source))]
    for is_code in (True, False):
        slots = [slot for slot in answers if slot.is_code == is_code]
        own = [match for match in free if (match.raw.kind == "code") == is_code]
        own = [match for match in own if match.raw.is_tagged_as_answer] or own
        if not own and len(answers) == 1:
            own = [match for match in free if lexical.is_prose(match.raw.source) != is_code]
        if len(slots) in (1, len(own)):
            for slot, match in zip(slots, own, strict=False):
                match.slot = slot


def _fragments(matches: list[Match]) -> None:
    """Match the other part of a given, test or text cell that was split in two."""
    for ordered in (matches, matches[::-1]):
        absent: set[str] | None = None
        for known, match in pairwise(ordered):
            slot = known.slot
            if match.slot or slot is None or slot.is_answer or (match.raw.kind == "code") != slot.is_code:
                absent = None
                continue
            if absent is None:
                absent = (
                    set()
                    if slot.is_unchanged(known.raw.source)
                    else _lines(slot.cell.source) - _lines(known.raw.source)
                )
            own = _lines(match.raw.source)
            if 2 * len(own & absent) > len(own):
                match.slot = slot


def _lines(source: str) -> set[str]:
    return set(lexical.lines(source))
