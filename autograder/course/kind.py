"""The one interface for a kind of assignment: load it, run its tests, release it.

Each kind is a package beside this file, listed in `course/__init__.py`. Its loader says how the tests run, by setting
`Assignment.runner`, which names a package of the examiner. No other code asks which kind it has.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course.findings import Finding
from autograder.course.model import Assignment, Files, Role
from autograder.course.notebooks import read_notebook
from autograder.files import decode_text


@dataclass
class PackageList:
    """The packages that one file or setting says an assignment needs."""

    place: str
    for_pip: list[str]  # lines of a requirements file
    for_conda: list[str] = field(default_factory=list)

    @classmethod
    def from_text(cls, place: str, data: bytes) -> PackageList:
        return cls(place, (decode_text(data) or "").replace("\r\n", "\n").replace("\\\n", " ").splitlines())


@dataclass
class Locations:
    """Where the parts of an assignment lie on disk, for messages."""

    public: Path  # the folder with the notebooks that students get, or their masters
    solutions: Path
    config: Path
    reference: Path  # its file, or `public` where the solutions are written into the masters
    release: Path
    cells: dict[str, list[str]]  # the place of each cell, by notebook
    tests: dict[str, str] = field(default_factory=dict)  # the place of each check that has one of its own, by id


@dataclass(frozen=True)
class SolutionPiece:
    """A file of the reference solution, or one of its cells, which mutation testing may change."""

    file: str
    cell: int | None
    source: str
    given: str  # students get these lines, so no test need pin them down
    questions: tuple[str, ...] = ()  # those that it can affect, its own first; empty where its names must tell


class Kind(ABC):
    """One kind of assignment, in one course folder."""

    folder = "assignments"  # kinds that keep their assignments in the same folder can share a course; "" shares any
    every_cell_must_run = True  # else a notebook may show an error on purpose, or hold cells that are never run
    has_own_release_tool = False  # so students may have got it without `autograder release`
    has_release_record = False  # students run `autograder check` in its release, so that gets a `ReleaseRecord`
    why_not_scaffolded = ""  # if `init` and `new` cannot add to such a course: what it is, and what to do instead
    original_grader = ""  # the class in `comparison/` that runs the tool which this kind comes from

    def __init__(self, course: Path) -> None:
        self.course = course

    @abstractmethod
    def is_present(self) -> bool:
        """Whether the course folder is laid out for this kind."""

    @abstractmethod
    def names(self) -> list[str]:
        """Its assignments in this course, in order."""

    def claims(self, name: str) -> bool:
        """Whether this is one of its assignments, by name or by path."""
        return name in self.names()

    def register(self, name: str) -> str:
        """The assignment's own name. One that was given by its path goes by that name in this course from now on."""
        return name

    @abstractmethod
    def load(self, name: str) -> Assignment:
        """Raises `AuthoringErrors` for faults in the author's files."""

    @abstractmethod
    def release_faults(self, name: str) -> list[str]:
        """Reasons not to hand it out. Each names the file and the cell, and says what to do."""

    @abstractmethod
    def release_files(self, name: str) -> Files:
        """The students' copy."""

    def release_folder(self) -> Path:
        return self.course / "release"

    def released_folder(self, name: str) -> Path:
        """Where one assignment's release lies, whichever tool made it."""
        return self.release_folder() / name

    def submissions_folder(self) -> Path:
        return self.course / "submitted"

    def package_lists(self, assignment: Assignment) -> list[PackageList]:
        """Those of the course folder and of the assignment's own."""
        folders = dict.fromkeys(folder.resolve() for folder in (self.course, self.locate(assignment).public))
        files = [folder / "requirements.txt" for folder in folders]
        return [PackageList.from_text(str(file), file.read_bytes()) for file in files if file.is_file()]

    # The rest serves `validate`.

    @abstractmethod
    def locate(self, assignment: Assignment) -> Locations: ...

    @abstractmethod
    def solution_pieces(self, assignment: Assignment) -> Iterator[SolutionPiece]:
        """The parts of the reference that students have to write."""

    def unfinished(self) -> dict[str, Finding]:
        """By name, what was meant as an assignment but does not load as one, and why."""
        return {}

    def lint(self, assignment: Assignment, locations: Locations) -> Iterable[Finding]:
        """Mistakes peculiar to this kind that loading lets through."""
        return ()


def answer_cells(assignment: Assignment) -> Iterator[SolutionPiece]:
    """The solved answer cells, where the reference has the template's cells. Any later test may depend on one."""
    tested = tuple(question.name for question in assignment.questions if not question.manual)
    for template in (each for each in assignment.templates if each.name in assignment.reference):
        solved = read_notebook(assignment.reference[template.name], template.name)
        for number, (cell, answer) in enumerate(zip(template.cells, solved, strict=True)):
            if cell.role is Role.ANSWER and cell.kind == "code" and cell.question in tested:
                affected = tested[tested.index(cell.question) :]
                yield SolutionPiece(template.name, number, answer.source, cell.source, affected)


def solved_cells(
    assignment: Assignment, file: str, given: str, questions: tuple[str, ...] = ()
) -> Iterator[SolutionPiece]:
    """The cells of a reference notebook that are not the template's own."""
    cells = [cell for template in assignment.templates for cell in template.cells]
    unchanged = {cell.source for cell in cells} | {cell.master for cell in cells if cell.role is Role.TEST}
    for number, cell in enumerate(read_notebook(assignment.reference[file], file)):
        if cell.kind == "code" and cell.source not in unchanged:
            yield SolutionPiece(file, number, cell.source, given, questions)
