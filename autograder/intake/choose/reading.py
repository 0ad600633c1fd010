"""One of a student's files, read as one of the templates."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from autograder.course.model import Role
from autograder.course.notebooks import MAX_CELLS, RawCell, read_notebook, stamp_of
from autograder.errors import AutograderError, UnclearSubmission
from autograder.intake.choose import scripts
from autograder.intake.choose.beside import with_local_paths
from autograder.intake.files import limits
from autograder.intake.files.names import file_name, looks_like_notebook
from autograder.intake.model import Doubt, Notebook
from autograder.intake.repair.attribution import attribute
from autograder.intake.repair.doubts import about_answer, about_given_cell, has_unknown_stub
from autograder.intake.repair.index import PROMPT_LENGTH, Slot, TemplateIndex
from autograder.intake.repair.matching import Match, grade_id
from autograder.intake.repair.ordering import arrange, with_repeated_tests
from autograder.intake.repair.releases import match_to_any_release
from autograder.intake.repair.restoring import added, as_released, restore, written_answer
from autograder.pysource import lexical

CLEARLY = 0.5  # the resemblance of a file that was made from the template
_BARELY = 0.01
_BEYOND_DOUBT = 0.8  # enough though the ids differ, as when the instructor has renamed them
_HANDOUT = 1000  # characters of unknown prose, past which it is more likely another assignment's than the student's


class Document:
    """A notebook or script that may be the submission."""

    def __init__(self, path: str, data: bytes, beside: Collection[str]) -> None:
        self.path, self.name = path, file_name(path)
        self.repairs: list[str] = []
        self.stamp = ""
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
                self.cells, self.stamp = read_notebook(data, path), stamp_of(data, path)
            except AutograderError as error:
                raise UnclearSubmission(error.message) from None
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


def is_named_after(name: str, index: TemplateIndex) -> bool:
    """`ps1 (1).ipynb` and `Ada_PS1.pdf` are named after `ps1.ipynb`; `ps10.ipynb` is not."""
    _, found, rest = file_name(name).casefold().partition(PurePosixPath(index.name).stem.casefold())
    return bool(found) and not rest[:1].isdigit()


class Reading:
    """One file, matched to one template."""

    def __init__(self, index: TemplateIndex, document: Document, as_written: bool = False) -> None:
        """With `as_written`, the answers do not get what the instructor has since corrected in their stubs."""
        self.index, self.document = index, document
        self._repairs: list[str] = []
        self.may_have_corrections = False  # in its answers. If not, `as_written` makes no difference
        if index.is_free_form:
            self._matches = list(map(Match, document.cells))
            self._entries = [
                *(added(raw) for raw in document.cells if raw.source.strip()),
                *map(as_released, index.slots),
            ]
            return
        cells = scripts.plain_cells(index, document.code) if document.is_plain else document.cells
        self._matches = match_to_any_release(
            index, cells, document.is_script, document.is_plain, self._repairs, as_written
        )
        handed_in = set(map(id, cells))
        self.may_have_corrections = any(
            m.slot and m.slot.is_answer and id(m.raw) not in handed_in for m in self._matches
        )
        self._entries = restore(self._matches, self._repairs)
        if not self._is_in_order() or not all(e.answers for e in self._entries if e.cell.role is Role.ANSWER):
            own = [entry.cell.source for entry in self._entries if entry.runs and entry.cell.edited]
            is_read = document.is_script and any(slot.is_manual for slot in index.slots)
            written, comments = scripts.written_answers(index, "\n\n".join(own)) if is_read else ({}, "")
            self._entries += (written_answer(slot, text) for slot, text in written.items())
            self._entries = attribute(index, self._entries, self._repairs, comments)

    def _is_in_order(self) -> bool:
        """Whether it is the usual case: the template's cells and no others, none holding another's answer."""
        entries = self._entries
        if [entry.slot for entry in entries] != self.index.slots:
            return False
        return all(entry.answers == [entry.slot] for entry in entries if entry.answers)

    def finish(self) -> tuple[Notebook, list[str]]:
        """The cells to grade, and the repairs that it took."""
        repairs = self.document.repairs + self._repairs
        answers = (match for match in self._matches if match.slot and match.slot.is_answer)
        unlabelled = sum(not match.by_label and not match.raw.is_tagged_as_answer for match in answers)
        if unlabelled and not self.document.is_script:
            repairs.insert(
                0, f"{unlabelled} of the answer cells had no metadata and were found by content and position"
            )
        skipped = {raw.source for raw in self.document.cells if raw.metadata and raw.is_skipped}
        for entry in self._entries if skipped else ():
            entry.cell.is_skipped = entry.cell.source in skipped
        stays = self.index.is_free_form or self._is_in_order()
        entries = with_repeated_tests(
            self.index, self._entries if stays else arrange(self.index, self._entries, repairs)
        )
        return Notebook(self.index.name, [entry.cell for entry in entries], self.document.is_script), repairs

    def doubts(self) -> list[Doubt]:
        """One for each cell whose given code is not the template's, and is not known to have been released so."""
        index, found = self.index, []
        stubs = {cell.source for cells in index.earlier for cell in cells if cell.role is Role.ANSWER}
        answers = ((match.slot, match.raw) for match in self._matches if match.slot and match.slot.is_answer)
        unknown = {slot for slot, raw in answers if has_unknown_stub(raw, (slot.cell.source, *stubs))}
        for entry in self._entries:
            slot, source = entry.slot, entry.cell.source
            if slot and entry.cell.role is Role.GIVEN and entry.cell.edited:
                found.append(about_given_cell(index.name, slot, source))
            elif slot and slot in unknown and entry.runs:
                found.append(about_answer(index.name, slot.label, slot.cell.source, slot.cell.master, source))
        return list(filter(None, found))

    @cached_property
    def answers(self) -> dict[Slot | None, list[str]]:
        """What the student wrote for each answer; under None, their other code."""
        found: dict[Slot | None, list[str]] = {}
        for entry in self._entries:
            if entry.answers or (entry.runs and entry.cell.edited):
                slots: Sequence[Slot | None] = entry.answers or (None,)
                text = lexical.normalized(entry.cell.source)
                for slot in slots:
                    found.setdefault(slot, []).append(text)
        return found

    @cached_property
    def resemblance(self) -> float:
        """From 0, for another assignment's file, to 1. Assignments can share a header, ids and function names."""
        index = self.index
        if index.stamp and self.document.stamp not in ("", index.stamp):
            return 0
        if index.is_free_form:
            return self._share_of_tests_answered()
        kept = {m.slot for m in self._matches if m.slot and not m.slot.is_answer and _is_like(m.slot, m.raw)}
        marks = [slot in kept for slot in index.landmarks]
        if marks and all(marks):
            return 1
        if any(marks) and not is_named_after(self.document.name, index) and self._has_other_questions(marks):
            return 0
        is_cut_down = any(marks) and not self.document.is_script and not self._other_questions
        defined = lexical.definitions("\n".join(e.cell.source for e in self._entries if e.cell.role is not Role.TEST))
        marks += [bool(slot.definitions & defined) for slot in index.answers if lexical.definitions(slot.cell.source)]
        marks = marks or [slot in kept for slot in index.slots if not slot.is_answer]
        share = sum(marks) / len(marks) if marks else 0
        labelled = (match for match in self._matches if grade_id(match.raw) and not match.is_retired)
        known = [grade_id(match.raw) in index.by_id for match in labelled]
        if 2 * sum(known) < len(known):
            return share if share >= _BEYOND_DOUBT else 0
        if share >= CLEARLY:
            return share
        return max(share, _BARELY) if is_cut_down or self._may_be_written_afresh(defined, bool(known)) else 0

    def _share_of_tests_answered(self) -> float:
        """How many tests the file calls, or binds a name for. Without a template, nothing else tells."""
        code = self.document.code.replace("'", '"')
        bound = lexical.bindings(code) - {"grader"}
        return sum(slot.cell.source in code or bool(slot.mentions & bound) for slot in self.index.slots) / len(
            self.index.slots
        )

    def _has_other_questions(self, marks: list[bool]) -> bool:
        """Whether many of the template's prompts and tests gave way to others. Students only delete them."""
        others = min(self._other_questions, marks.count(False))
        return not self.document.is_script and others >= max(3, len(marks) / 3)

    @cached_property
    def _other_questions(self) -> int:
        """How many cells look like a prompt or a test, and are not the template's."""
        return sum(
            (m.raw.kind != "code" and len(m.raw.source) >= PROMPT_LENGTH) or bool(m.raw.nbgrader.get("grade"))
            for m in self._matches
            if not m.is_retired
            if m.slot is None or not (m.slot.is_answer or _is_like(m.slot, m.raw))
        )

    def _may_be_written_afresh(self, defined: set[str], has_our_ids: bool) -> bool:
        """Whether it binds the answers' names, and shows no sign of another assignment."""
        index, document = self.index, self.document
        imported = lexical.imports(document.code)
        provided = (lexical.bindings(document.code) | imported | defined) & index.providers.keys()
        functions = provided & index.definitions
        if 2 * len(functions) > len(index.definitions):
            return True
        if sum(len(entry.cell.source) for entry in self._entries if entry.cell.edited and not entry.runs) > _HANDOUT:
            return False
        foreign = defined - {name for slot in index.slots for name in slot.definitions}
        if provided:
            is_most = 2 * len(provided) > len(index.providers)
            return len(foreign) <= 3 * len(provided if is_most else functions)
        is_named = is_named_after(document.name, index)
        is_ours = has_our_ids or (document.is_script and bool(document.code.strip()))
        return ("*" in imported or (is_named and is_ours)) and not foreign


def untouched(index: TemplateIndex) -> Notebook:
    """The notebook as it was released, to stand in for one that was not handed in."""
    return Notebook(index.name, [as_released(slot).cell for slot in index.slots])


def _is_like(slot: Slot, raw: RawCell) -> bool:
    return slot.is_unchanged(raw.source) or lexical.likeness(slot.words, lexical.words(raw.source)) >= 0.8
