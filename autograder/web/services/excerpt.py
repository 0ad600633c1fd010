"""The part of a notebook that a marker needs for one question."""

from __future__ import annotations

from dataclasses import dataclass

from markupsafe import Markup

from autograder.course.model import Files, Role
from autograder.intake.model import Cell, Work
from autograder.reports.render import MarkdownDocument, render_cell, render_outputs
from autograder.reports.render.images import TYPES

MAX_CELLS = 200
MAX_FIGURES = 4


@dataclass
class Excerpt:
    cells: list[Markup]
    figures: Markup  # the last that the notebook drew before the answer, which the answer may well discuss
    has_code: bool


def excerpt(work: Work, question: str, given_files: Files) -> Excerpt:
    cells = [cell for notebook in work.notebooks for cell in notebook.cells]
    document = MarkdownDocument((cell.source for cell in cells if cell.kind == "markdown"), given_files | work.files)
    own = [cell for cell in cells if cell.question == question and cell.role in (Role.ANSWER, Role.ADDED)]
    figures: list[dict[str, object]] = []
    for cell in cells:
        if cell.question == question:
            break
        figures = [] if cell.role is Role.ANSWER and cell.kind != "code" else _figures(cell) or figures
    return Excerpt(
        [render_cell(cell, document) for cell in own[:MAX_CELLS]],
        render_outputs(figures[:MAX_FIGURES], document),
        any(cell.kind == "code" for cell in cells),
    )


def _figures(cell: Cell) -> list[dict[str, object]]:
    shown = [output for output in cell.outputs if isinstance(output, dict) and isinstance(output.get("data"), dict)]
    return [output for output in shown if any(kind in output["data"] for kind in TYPES)]
