"""This kind's implementation of the interface."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from autograder.course.authored import CONFIG
from autograder.course.kind import Kind, Locations, SolutionPiece, answer_cells, solved_cells
from autograder.course.model import Assignment, Files, Role
from autograder.course.nbgrader import load
from autograder.course.nbgrader.config import CONFIG_FILES, NbgraderConfig, read_config
from autograder.course.nbgrader.faults import release_faults
from autograder.pysource.lexical import python_text


class NbgraderKind(Kind):
    """Master notebooks in source/<name>/, whose test cells are the checks."""

    has_release_record = True
    folder = "source"
    every_cell_must_run = False
    has_own_release_tool = True
    original_grader = "autograder.comparison.nbgrader:Nbgrader"
    why_not_scaffolded = (
        "is an nbgrader course, which is graded as it stands: an assignment is a folder of notebooks in source/. "
        "To use autograder's own format, run `autograder init` in another folder."
    )

    @cached_property
    def config(self) -> NbgraderConfig:
        return read_config(self.course)

    def is_present(self) -> bool:
        return any((self.course / name).is_file() for name in CONFIG_FILES) or any(self.course.glob("source/*/*.ipynb"))

    def names(self) -> list[str]:
        return load.assignment_names(self.config)

    def load(self, name: str) -> Assignment:
        return load.load_assignment(self.course, name)

    def release_faults(self, name: str) -> list[str]:
        return release_faults(self.config, name)

    def release_files(self, name: str) -> Files:
        from autograder.course.nbgrader.release import student_files  # only this needs nbgrader itself

        return student_files(self.course, name)

    def release_folder(self) -> Path:
        return self.config.step_folder(self.config.release_directory)

    def released_folder(self, name: str) -> Path:
        return self.config.folder(self.config.release_directory, name)

    def submissions_folder(self) -> Path:
        return self.config.step_folder(self.config.submitted_directory)

    def locate(self, assignment: Assignment) -> Locations:
        masters, solutions = (
            load.read_masters(self.config, assignment.name),
            self.course / "solutions" / assignment.name,
        )
        cells = {master.path.name: [cell.place for cell in master.cells] for master in masters}
        return Locations(
            public=masters[0].path.parent,
            solutions=solutions,
            config=solutions / CONFIG,
            reference=masters[0].path.parent,
            release=self.released_folder(assignment.name),
            cells=cells,
            tests={
                cell.question: place
                for template in assignment.templates
                for cell, place in zip(template.cells, cells[template.name], strict=True)
                if cell.role is Role.TEST and cell.question
            },
        )

    def solution_pieces(self, assignment: Assignment) -> Iterator[SolutionPiece]:
        """Any later test cell may depend on an answer."""
        tested = tuple(question.name for question in assignment.questions if not question.manual)
        yield from answer_cells(assignment)
        for file, data in assignment.reference.items():
            if file.endswith(".py"):
                yield SolutionPiece(file, None, python_text(data), python_text(assignment.files.get(file, b"")), tested)
            elif file.endswith(".ipynb") and file not in assignment.blank:
                given = "\n".join(cell.source for template in assignment.templates for cell in template.cells)
                yield from solved_cells(assignment, file, given, tested)
