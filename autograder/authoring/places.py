"""Names the file, cell and line that a finding of `validate` is about."""

from __future__ import annotations

import re
from pathlib import Path

from autograder.course import kind_of
from autograder.course.kind import Locations
from autograder.course.model import Assignment, Role
from autograder.intake import read_work


class Places(Locations):
    """An assignment's locations, and the place of each question, check and line among them."""

    def __init__(self, course: Path, assignment: Assignment) -> None:
        self._assignment, self.kind = assignment, kind_of(course, assignment.name)
        super().__init__(**vars(self.kind.locate(assignment)))
        self._masters_are_reference = self.reference == self.public

    def question(self, name: str) -> str:
        """Its answer cell, else any of its cells."""
        cells = [
            (cell.role is not Role.ANSWER, place)
            for template in self._assignment.templates
            for cell, place in zip(template.cells, self.cells[template.name], strict=True)
            if cell.question == name
        ]
        return min(cells, key=lambda cell: cell[0])[1] if cells else str(self.public)

    def check(self, id: str, question: str, visible: bool = False) -> str:
        """The same for all cases of one test."""
        if id in self.tests:
            return self.tests[id]
        folder = self.public if visible else self.solutions
        files = self._assignment.visible_tests if visible else self._assignment.hidden_tests
        *outer, function = id.partition("[")[0].split("::")
        for name in [part for part in outer if part in files] or [file for file in files if file.endswith(".py")]:
            start = max(0, files[name].find(f"class {outer[-1]}".encode())) if outer else 0
            if found := re.compile(rf"def {re.escape(function)}\b".encode()).search(files[name], start):
                line = files[name].count(b"\n", 0, found.start()) + 1
                return f"{folder / name}, line {line} ({function})"
        return f"{folder} ({function})"

    def incident(self, text: str) -> tuple[str, str]:
        """The place and the rest of what the reference's run said of a cell. It counts cells as they were run."""
        found = re.fullmatch(r"(?:(.+?), )?cell (\d+), (?:line (\d+): )?(.*)", text, re.DOTALL)
        if not found:
            return str(self.reference), text
        notebooks = read_work(self._assignment, self._assignment.reference).notebooks
        number = next((at for at, notebook in enumerate(notebooks) if notebook.name == found[1]), 0)
        cell, template = notebooks[number].cells[int(found[2]) - 1], self._assignment.templates[number]
        places = dict(zip((each.id for each in template.cells), self.cells[template.name], strict=True))
        place = places.get(cell.template_id or "", "") if self._masters_are_reference or not cell.edited else ""
        return (place or str(self.reference)) + f", line {found[3]}" * bool(found[3]), found[4]

    def reference_line(self, file: str, cell: int | None, line: int) -> str:
        if cell is None:
            own = self.solutions / file
            return f"{own if own.exists() else self.public / file}, line {line}"
        is_master = self._masters_are_reference and file in self.cells
        return f"{self.cells[file][cell] if is_master else f'{self.solutions / file}, cell {cell + 1}'}, line {line}"
