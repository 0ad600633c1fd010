"""This kind's implementation of the interface.

A master may lie anywhere, so it is first named by its path. The course then keeps that path in
`solutions/<name>/.otter`, and the assignment goes by its name. Nothing is found by searching, since a search would
also find a notebook that a student had written to look like a master.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from autograder.course.authored import CONFIG
from autograder.course.findings import Finding, warning
from autograder.course.kind import Kind, Locations, PackageList, SolutionPiece, answer_cells, solved_cells
from autograder.course.model import Assignment, Files, Role
from autograder.errors import AutograderError

_RECORD = ".otter"


class OtterKind(Kind):
    """A master notebook or an autograder zip. Its loader needs PyYAML, so it is imported only when it is used."""

    folder = ""
    every_cell_must_run = False
    original_grader = "autograder.comparison.otter:Otter"

    def is_present(self) -> bool:
        return bool(self.names())

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self.course.glob(f"solutions/*/{_RECORD}"))

    def claims(self, name: str) -> bool:
        return _is_path(name) or name in self.names()

    def register(self, name: str) -> str:
        if not _is_path(name):
            return name
        path, name = self.path_of(name), self.load(name).name
        record = self._solutions(name) / _RECORD
        if record.is_file() and (known := self._recorded(name)).is_file():
            if known.samefile(path):
                return name
            if known.suffix == path.suffix and not known.parent.samefile(path.parent):
                raise AutograderError(
                    f"The assignment {name} of this course is {known}, and {path} would have the same name.",
                    f"Rename the new file. Or, if it replaces the old one, delete {record}.",
                )
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(Path(os.path.relpath(path.resolve(), self.course.resolve())).as_posix() + "\n", "utf-8")
        return name

    def path_of(self, name: str) -> Path:
        """The master or the zip. A path starts from the course folder, or else from the current one."""
        if not _is_path(name) and name not in self.names():
            raise AutograderError(f"This course has no assignment named {name!r}. It has: {', '.join(self.names())}.")
        paths = [self.course / name, Path(name)] if _is_path(name) else [self._recorded(name)]
        if found := next((path for path in paths if path.is_file()), None):
            return found
        raise AutograderError(f"There is no file {paths[0]}.", "Name the master notebook or its zip by its path.")

    def _recorded(self, name: str) -> Path:
        return self.course / (self._solutions(name) / _RECORD).read_text("utf-8").strip()

    def _solutions(self, name: str) -> Path:
        return self.course / "solutions" / name

    def load(self, name: str) -> Assignment:
        from autograder.course.otter import load

        path = self.path_of(name)
        return load.load_assignment(path, self._solutions(load.name_of(path)))

    def release_faults(self, name: str) -> list[str]:
        from autograder.course.otter import load, release

        return list(release.release_faults(load.read_source(self.path_of(name), self._solutions(name)).handout))

    def release_files(self, name: str) -> Files:
        from autograder.course.otter import load, release

        if (path := self.path_of(name)).suffix.lower() == ".zip":  # it does not say which of its files are secret
            raise AutograderError(f"{name} is graded from {path}, which cannot be released. Name its master notebook.")
        return release.student_files(load.read_source(path, self._solutions(name)))

    def package_lists(self, assignment: Assignment) -> list[PackageList]:
        from autograder.course.otter import requirements

        return super().package_lists(assignment) + requirements.package_lists(self.path_of(assignment.name))

    def locate(self, assignment: Assignment) -> Locations:
        from autograder.course.otter import load

        path, solutions = self.path_of(assignment.name), self._solutions(assignment.name)
        handout = load.read_source(path, solutions).handout
        numbered = ((each.name, *pair) for each in handout.questions for pair in enumerate(each.cases, 1))
        return Locations(
            public=path.parent,
            solutions=solutions,
            config=solutions / CONFIG,
            reference=solutions / load.REFERENCE if (solutions / load.REFERENCE).is_file() else path.parent,
            release=self.released_folder(assignment.name),
            cells={handout.name: [cell.place for cell in handout.cells]},
            tests={f"{name} - {number}": case.place for name, number, case in numbered},
        )

    def solution_pieces(self, assignment: Assignment) -> Iterator[SolutionPiece]:
        from autograder.course.otter import load

        template = assignment.templates[0]
        if not (self._solutions(assignment.name) / load.REFERENCE).is_file():
            return answer_cells(assignment)
        tested = tuple(question.name for question in assignment.questions if not question.manual)
        return solved_cells(assignment, template.name, "\n".join(cell.source for cell in template.cells), tested)

    def lint(self, assignment: Assignment, locations: Locations) -> Iterable[Finding]:
        yield from (warning(locations.public, remark) for remark in assignment.remarks)
        template = assignment.templates[0]
        unpaid = {question.name for question in assignment.questions if question.manual and not question.points}
        for cell, place in zip(template.cells, locations.cells[template.name], strict=True):
            if cell.role is Role.ANSWER and cell.question in unpaid:
                unpaid.remove(cell.question)
                yield warning(place, f"the written question {cell.question} is worth nothing. Give it `points`.")


def _is_path(name: str) -> bool:
    return name.lower().endswith((".ipynb", ".zip"))
