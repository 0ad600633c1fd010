"""The notebook that Otter hands out, cell by cell, with the instructor's solution beside each."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any

from msgspec import Struct

from autograder.course.model import Role, Template, TemplateCell
from autograder.course.notebooks import RawCell
from autograder.course.otter.cases import OtterQuestion

SOLUTION_TAG = "otter_assign_solution_cell"
WRITTEN_STUB = "_Type your answer here, replacing this text._"


class HandoutCell(Struct):
    """`raw` is the cell as students get it. A test with no text is not handed out, and only says where cases run."""

    raw: RawCell
    role: Role
    solved: str
    place: str
    question: str | None = None

    @property
    def is_handed_out(self) -> bool:
        return self.role is not Role.TEST or bool(self.raw.source)


def supplied_cell(raw: RawCell, place: str, solved: str | None = None) -> HandoutCell:
    """A cell that is neither an answer nor a test."""
    role = Role.TEXT if raw.kind != "code" else Role.TRY_IT if raw.is_skipped else Role.GIVEN
    return HandoutCell(raw, role, raw.source if solved is None else solved, place)


def check_call(question: str) -> str:
    return f'grader.check("{question}")'


def check_cell(question: OtterQuestion, source: str) -> HandoutCell:
    return HandoutCell(RawCell("code", source), Role.TEST, source, question.place, question.name)


class OtterNotebook(Struct):
    """One notebook, and its questions."""

    name: str  # of its file
    cells: list[HandoutCell]
    questions: list[OtterQuestion]

    def ids(self) -> list[str]:
        uses = Counter(cell.raw.id for cell in self.cells)
        made_up = (
            f"check {c.question}" if c.role is Role.TEST else f"position-{at}" for at, c in enumerate(self.cells)
        )
        return [c.raw.id if c.raw.id and uses[c.raw.id] == 1 else id for c, id in zip(self.cells, made_up, strict=True)]

    def template(self, stamp: str) -> Template:
        """No cell is locked, since Otter runs a notebook as the student left it."""
        code = {question.name: question.python for question in self.questions}
        cells = []
        for id, cell in zip(self.ids(), self.cells, strict=True):
            master = code[cell.question or ""] if cell.role is Role.TEST else cell.solved
            cells.append(TemplateCell(id, cell.role, cell.raw.kind, cell.raw.source, master, cell.question, False, id))
        return Template(self.name, tuple(cells), stamp=stamp)

    def notebook(self, *, solved: bool) -> bytes:
        """The reference or the blank, with one cell for each of the template's."""
        pairs = zip(self.ids(), self.cells, strict=True)
        return notebook_bytes(
            [cell_json(c.raw, c.solved if solved else c.raw.source) | {"id": id} for id, c in pairs], {}
        )


def cell_json(raw: RawCell, source: str) -> dict[str, Any]:
    """With no outputs, and only the attachments that the source uses."""
    cell: dict[str, Any] = {"cell_type": raw.kind, "metadata": raw.metadata, "source": source}
    if attachments := {name: each for name, each in raw.attachments.items() if f"attachment:{name}" in source}:
        cell["attachments"] = attachments
    return cell | ({"execution_count": None, "outputs": []} if raw.kind == "code" else {})


def notebook_bytes(cells: list[dict[str, Any]], metadata: dict[str, Any]) -> bytes:
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    minor = 5 if all("id" in cell for cell in cells) else 4
    document = {"cells": cells, "metadata": kernel | metadata, "nbformat": 4, "nbformat_minor": minor}
    return json.dumps(document, indent=1, ensure_ascii=False).encode() + b"\n"
