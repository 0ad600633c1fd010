"""Where the parts of an assignment lie on disk, for messages."""

from __future__ import annotations

import re
from pathlib import Path

from autograder.course import native, nbgrader
from autograder.course.model import Assignment, Role
from autograder.course.nbgrader.masters import read_cells
from autograder.intake import read_work


class Places:
    def __init__(self, course: Path, assignment: Assignment) -> None:
        self._assignment = assignment
        self.is_native = bool(native.assignment_names(course))
        self.solutions = course / "solutions" / assignment.name
        if self.is_native:
            self.release = course / "release" / assignment.name
            self.public = course / "assignments" / assignment.name
            self.config = self.public / native.CONFIG
            self.reference = self.solutions / next(iter(assignment.reference))
            cells = {each.name: read_cells(self.public / each.name) for each in assignment.templates}
        else:
            config = nbgrader.read_config(course)
            masters = nbgrader.read_masters(config, assignment.name)
            self.release = config.folder(config.release_directory, assignment.name)
            self.public = self.reference = masters[0].path.parent
            self.config = self.solutions / native.CONFIG
            cells = {master.path.name: master.cells for master in masters}
        self.cells = {name: [cell.place for cell in notebook] for name, notebook in cells.items()}

    def question(self, name: str, role: Role = Role.ANSWER) -> str:
        """Its cell of this role, else any of its cells."""
        cells = [
            (cell.role is not role, place)
            for template in self._assignment.templates
            for cell, place in zip(template.cells, self.cells[template.name], strict=True)
            if cell.question == name
        ]
        return min(cells, key=lambda cell: cell[0])[1] if cells else str(self.public)

    def check(self, id: str, question: str, visible: bool = False) -> str:
        """The same for all cases of one test."""
        if not self.is_native:
            return self.question(question, Role.TEST)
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
        place = str(self.reference) if self.is_native and cell.edited else places.get(cell.template_id or "", "")
        return (place or str(self.reference)) + f", line {found[3]}" * bool(found[3]), found[4]

    def reference_line(self, file: str, cell: int | None, line: int) -> str:
        if cell is None:
            own = self.solutions / file
            return f"{own if own.exists() else self.public / file}, line {line}"
        is_master = not self.is_native and file in self.cells
        return f"{self.cells[file][cell] if is_master else f'{self.solutions / file}, cell {cell + 1}'}, line {line}"
