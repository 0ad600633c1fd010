"""This kind's implementation of the interface."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from autograder.course.authored import CONFIG, read_files, stray_gradebooks
from autograder.course.findings import Finding, problem
from autograder.course.kind import Kind, Locations, SolutionPiece, solved_cells
from autograder.course.markers import STOCK_MARKERS, line_like
from autograder.course.model import Assignment, Files, Role
from autograder.course.native import load
from autograder.course.native.lint import lint
from autograder.course.nbgrader.masters import Master, read_cells
from autograder.course.notebooks import read_document
from autograder.errors import AutograderError
from autograder.pysource.lexical import python_text


class NotebookKind(Kind):
    """A template notebook, with a reference solution and pytest files kept apart from it."""

    has_release_record = True

    def is_present(self) -> bool:
        return bool(self.names())

    def names(self) -> list[str]:
        return load.assignment_names(self.course)

    def load(self, name: str) -> Assignment:
        return load.load_assignment(self.course, name)

    def release_faults(self, name: str) -> list[str]:
        folder = self.course / "assignments" / name
        faults = stray_gradebooks(folder)
        for path in (folder / file for file in read_files(folder) if file.endswith(".ipynb")):
            cells = read_cells(path)
            faults += Master(path, cells, "").id_faults()
            faults += (
                f"{cell.place}: it has {line!r}, but a template is released as it is. Move that to solutions/."
                for cell in cells
                if (line := line_like(STOCK_MARKERS, cell.raw.source, cell.raw.kind))
            )
        return faults

    def release_files(self, name: str) -> Files:
        folder = self.course / "assignments" / name
        load.load_release(folder)  # refuses what a student's `check` could not read
        files = read_files(folder)
        return {path: _without_outputs(data, path) if path.endswith(".ipynb") else data for path, data in files.items()}

    def locate(self, assignment: Assignment) -> Locations:
        public, solutions = (self.course / part / assignment.name for part in ("assignments", "solutions"))
        return Locations(
            public=public,
            solutions=solutions,
            config=public / CONFIG,
            reference=solutions / next(iter(assignment.reference)),
            release=self.release_folder() / assignment.name,
            cells={each.name: [cell.place for cell in read_cells(public / each.name)] for each in assignment.templates},
        )

    def solution_pieces(self, assignment: Assignment) -> Iterator[SolutionPiece]:
        cells = assignment.templates[0].cells
        given = "\n".join(cell.source for cell in cells if cell.role in (Role.GIVEN, Role.ANSWER))
        for file, data in assignment.reference.items():
            if file.endswith(".py"):
                yield SolutionPiece(
                    file, None, python_text(data), python_text(assignment.files.get(file, b"")) or given
                )
            elif file.endswith(".ipynb"):
                yield from solved_cells(assignment, file, given)

    def unfinished(self) -> dict[str, Finding]:
        folders = {path.parent for path in self.course.glob("assignments/[!.]*/*.ipynb")}
        return {
            each.name: problem(each / CONFIG, f'it is missing. Write it, with a line such as title = "{each.name}".')
            for each in folders
            if not (each / CONFIG).exists()
        }

    def lint(self, assignment: Assignment, locations: Locations) -> Iterable[Finding]:
        return lint(assignment, locations)


def _without_outputs(data: bytes, name: str) -> bytes:
    """An author who tried the template with the answers in it leaves them in its outputs."""
    notebook = read_document(data, name)
    if "cells" not in notebook:
        raise AutograderError(f"{name} is in an old notebook format. Save it again from Jupyter.")
    notebook.get("metadata", {}).pop("widgets", None)
    for cell in notebook["cells"]:
        if cell.get("cell_type") == "code":
            cell |= {"outputs": [], "execution_count": None}
            for key in ("execution", "ExecuteTime", "collapsed", "scrolled"):
                cell.get("metadata", {}).pop(key, None)
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False).encode() + b"\n"
