"""A student's notebook as the candidate runs it: its code cells, and where each test cell falls among them."""

from __future__ import annotations

from autograder.candidate.modes import GIVEN, STUB, TRY_IT, WRITTEN
from autograder.course.model import Role
from autograder.intake.model import Cell, Notebook


def _how(cell: Cell) -> str:
    if cell.edited or cell.role is Role.ADDED:
        return WRITTEN
    return TRY_IT if cell.role is Role.TRY_IT else STUB if cell.role is Role.ANSWER else GIVEN


class Script:
    def __init__(self, notebook: Notebook, overlay: str = "") -> None:
        self.cells: list[tuple[str, str]] = []
        self.positions: list[int | None] = []  # of each in the notebook
        self.tests: dict[str, int] = {}  # how many cells run before each test cell
        for position, cell in enumerate(notebook.cells):
            if cell.role is Role.TEST:
                self._lay_over(overlay)
                self.tests[cell.template_id or ""] = len(self.cells)
            elif cell.kind == "code" and cell.source.strip():
                self.cells.append((cell.source.encode(errors="replace").decode(), _how(cell)))
                self.positions.append(position)
        self._lay_over(overlay)

    def _lay_over(self, overlay: str) -> None:
        if overlay and self.positions[-1:] != [None]:
            self.cells.append((overlay, WRITTEN))
            self.positions.append(None)

    def place(self, cell: int) -> str:
        position = self.positions[cell] if 0 <= cell < len(self.positions) else None
        return "the code" if position is None else f"cell {position + 1}"
