"""One of a student's files, read as one of the templates."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from pathlib import PurePosixPath

from autograder.course.model import Role
from autograder.course.notebooks import MAX_CELLS, RawCell, read_notebook
from autograder.errors import AutograderError, UnclearSubmission
from autograder.intake import lexical, limits, scripts
from autograder.intake.attribution import attribute
from autograder.intake.beside import file_name, with_local_paths
from autograder.intake.layout import Layout, Slot
from autograder.intake.matching import match_cells
from autograder.intake.model import Notebook
from autograder.intake.ordering import arrange
from autograder.intake.restoring import as_released, restore

CLEARLY = 0.5  # the resemblance of a file that was made from the template
_BARELY = 0.01
_PROMPT_LENGTH = 20


class Document:
    """A notebook or script that may be the submission."""

    def __init__(self, path: str, data: bytes, beside: Collection[str]) -> None:
        self.path, self.name = path, file_name(path)
        self.repairs: list[str] = []
        self.is_script = path.lower().endswith(".py") and not looks_like_notebook(data)
        if self.is_script:
            self._limit(len(data))
            text = scripts.decode(data, path)
            exported = scripts.exported_cells(text)
            self.is_plain = exported is None
            self.cells = [RawCell("code", text)] if exported is None else exported
        else:
            self.is_plain = False
            try:
                self.cells = read_notebook(data, path)
            except AutograderError as error:
                raise UnclearSubmission(str(error)) from None
            self._limit(sum(len(cell.source) for cell in self.cells))
        if len(self.cells) > MAX_CELLS:
            raise limits.past_limit(f"{path} has more than the limit of {MAX_CELLS} cells")
        for cell in self.cells:
            if cell.kind == "code" and ("/" in cell.source or ":\\" in cell.source):
                cell.source = with_local_paths(cell.source, beside, self.repairs)

    def _limit(self, size: int) -> None:
        if size > limits.MAX_SOURCE_BYTES:
            megabytes = limits.MAX_SOURCE_BYTES // limits.MB
            raise limits.past_limit(f"{self.path} has more than the limit of {megabytes} MB of code and text")

    @cached_property
    def code(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.kind == "code")


def looks_like_notebook(data: bytes) -> bool:
    return data[:20].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{") and b'"cell_type"' in data[:2000]


def is_named_after(name: str, layout: Layout) -> bool:
    """`ps1 (1).ipynb` and `Ada_PS1.pdf` are named after `ps1.ipynb`; `ps10.ipynb` is not."""
    _, found, rest = file_name(name).casefold().partition(PurePosixPath(layout.name).stem.casefold())
    return bool(found) and not rest[:1].isdigit()


class Reading:
    def __init__(self, layout: Layout, document: Document) -> None:
        self.layout, self.document = layout, document
        cells = scripts.plain_cells(layout, document.code) if document.is_plain else document.cells
        self._matches = match_cells(layout, cells, document.is_script, document.is_plain)
        self._repairs: list[str] = []
        self._entries = restore(self._matches, self._repairs)
        self._is_intact = [entry.slot for entry in self._entries] == layout.slots
        if self._is_intact:
            self._is_intact = all(entry.answers for entry in self._entries if entry.cell.role is Role.ANSWER)
        if not self._is_intact:
            has_manual = document.is_script and any(slot.is_manual for slot in layout.slots)
            own_code = "\n\n".join(e.cell.source for e in self._entries if has_manual and e.runs and e.cell.edited)
            comments = scripts.remarks(layout, own_code) if own_code else ""
            self._entries = attribute(layout, self._entries, self._repairs, comments)

    def finish(self) -> tuple[Notebook, list[str]]:
        """The cells to grade, and the repairs that it took."""
        repairs = self.document.repairs + self._repairs
        unlabelled = sum(1 for match in self._matches if match.slot and match.slot.is_answer and not match.by_label)
        if unlabelled and not self.document.is_script:
            repairs.insert(
                0, f"{unlabelled} of the answer cells had no metadata and were found by content and position"
            )
        entries = self._entries if self._is_intact else arrange(self.layout, self._entries, repairs)
        return Notebook(self.layout.name, [entry.cell for entry in entries]), repairs

    @cached_property
    def answers(self) -> dict[Slot | None, list[str]]:
        """What the student wrote for each answer; under None, their other code."""
        found: dict[Slot | None, list[str]] = {}
        for entry in self._entries:
            if entry.answers or (entry.runs and entry.cell.edited):
                for slot in entry.answers or [None]:
                    found.setdefault(slot, []).append(lexical.normalized(entry.cell.source))
        return found

    @cached_property
    def resemblance(self) -> float:
        """From 0, for another assignment's file, to 1. Assignments share headers and ids, so those prove nothing."""
        layout = self.layout
        kept = {m.slot for m in self._matches if m.slot and not m.slot.is_answer and _is_like(m.slot, m.raw)}
        marks = [slot in kept for slot in layout.slots if slot.role is Role.TEST or _is_prompt(layout, slot)]
        defined = lexical.definitions("\n".join(e.cell.source for e in self._entries if e.cell.role is not Role.TEST))
        marks += [bool(slot.definitions & defined) for slot in layout.answers if lexical.definitions(slot.cell.source)]
        marks = marks or [slot in kept for slot in layout.slots if not slot.is_answer]
        share = sum(marks) / len(marks) if marks else 0
        if share >= CLEARLY:
            return share
        return max(share, _BARELY) if self._may_be_written_afresh(defined) else 0

    def _may_be_written_afresh(self, defined: set[str]) -> bool:
        layout, code = self.layout, self.document.code
        grade_ids = [match.raw.nbgrader.get("grade_id") for match in self._matches]
        known = [grade_id in layout.by_id for grade_id in grade_ids if isinstance(grade_id, str)]
        if 2 * sum(known) < len(known):
            return False
        imported = lexical.imports(code)
        provided = (lexical.bindings(code) | imported | defined) & layout.providers.keys()
        foreign = defined - provided - {name for slot in layout.slots for name in slot.definitions}
        if provided and 2 * len(provided) >= len(layout.providers):
            return True
        if provided & layout.definitions:
            return 3 * len(provided) >= len(foreign)
        is_ours = (
            provided
            or "*" in imported
            or (is_named_after(self.document.name, layout) and (known or self.document.is_script))
        )
        return bool(is_ours and code.strip()) and not foreign


def untouched(layout: Layout) -> Notebook:
    return Notebook(layout.name, [as_released(slot).cell for slot in layout.slots])


def _is_like(slot: Slot, raw: RawCell) -> bool:
    return slot.is_unchanged(raw.source) or lexical.likeness(slot.words, lexical.words(raw.source)) >= 0.8


def _is_prompt(layout: Layout, slot: Slot) -> bool:
    follows = layout.slots[slot.index + 1 : slot.index + 2]
    return (
        slot.role is Role.TEXT
        and len(slot.cell.source) >= _PROMPT_LENGTH
        and (slot.is_manual or any(s.is_answer for s in follows))
    )
