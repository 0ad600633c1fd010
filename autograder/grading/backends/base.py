"""Where sittings take place. A backend has one worker for each worker."""

from __future__ import annotations

import tempfile
from abc import ABC, abstractmethod
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from autograder.course.model import Assignment, Files, Role, Template
from autograder.examiner.messages import Calibration, Catalogue, Job, Setup
from autograder.sandbox import Usage
from autograder.sandbox.folder import remove, write_files


class Worker(ABC):
    """Runs one job at a time."""

    @abstractmethod
    def start(self, job: Job, files: Files | None) -> None:
        """Lay the student's files first, or with None carry on in the folder as it is."""

    @abstractmethod
    def wait(self, seconds: float) -> bool:
        """Whether the examiner is done."""

    @abstractmethod
    def journal(self, offset: int) -> bytes: ...

    @abstractmethod
    def usage(self) -> Usage: ...

    @abstractmethod
    def interrupt(self) -> bool:
        """Whether the student's code could be asked to stop, rather than be killed."""

    @abstractmethod
    def end(self) -> str:
        """Kill whatever is left, and say how the student's process ended."""

    def dismiss(self) -> None:  # noqa: B027
        """Safe from any thread: make the current job end soon."""

    @abstractmethod
    def close(self) -> None: ...


def files_of_test_cells(assignment: Assignment) -> Files:
    """They lie beside the assignment's own, wherever tests run."""
    return assignment.hidden_tests if assignment.has_test_cells else {}


def make_setup(
    assignment: Assignment, reference: list[tuple[str, str]], public: Path, home: Path, *, visible: bool, seed: int
) -> Setup:
    """`public` is the folder with the data, and `home` the one with the tests."""
    tests = assignment.visible_tests if visible else assignment.hidden_tests
    tested = {cell.question for each in assignment.templates for cell in each.cells if cell.role is Role.TEST}
    return Setup(
        templates=assignment.templates,
        questions=tuple(question.name for question in assignment.questions if not question.manual),
        cell_points={
            each.name: each.points for each in assignment.questions if each.name in tested and each.points is not None
        },
        reference=[] if visible or tested else reference,
        assignment_dir=str(public),
        test_files=[str(home / file) for file in tests if PurePosixPath(file).match("test_*.py")],
        given_files=list(assignment.files),
        editable_files=list(assignment.editable),
        hidden_files=list(files_of_test_cells(assignment)),
        visible=visible,
        seed=seed,
    )


class Backend(ABC):
    sealed: bool

    def __init__(self, assignment: Assignment, reference: list[tuple[str, str]], visible: bool, seed: int) -> None:
        if visible:  # students read what these checks say, so their examiner must hold nothing hidden
            cells = (tuple(replace(cell, master="") for cell in template.cells) for template in assignment.templates)
            templates = tuple(Template(each.name, own) for each, own in zip(assignment.templates, cells, strict=True))
            assignment = replace(assignment, templates=templates, hidden_tests={})
        self.assignment = assignment
        self.scratch = self._make_scratch()
        self.stage = self.scratch / "stage"
        public, secret = self.stage / "assignments" / assignment.name, self.stage / "solutions" / assignment.name
        home, tests = (public, assignment.visible_tests) if visible else (secret, assignment.hidden_tests)
        try:
            write_files(public, assignment.files | files_of_test_cells(assignment))
            write_files(home, tests)
        except OSError:
            remove(self.scratch)
            raise
        self.setup = make_setup(assignment, reference, public, home, visible=visible, seed=seed)

    def _make_scratch(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="autograder-")).resolve()

    @abstractmethod
    def catalogue(self) -> Catalogue:
        """Call once, first."""

    @abstractmethod
    def adopt(self, calibration: Calibration, candidate_modules: list[str]) -> None:
        """Desks made from now on go by the reference's run."""

    @abstractmethod
    def worker(self, number: int) -> Worker: ...

    def last_words(self) -> str:
        logs = (log.read_text(errors="replace")[-2000:].strip() for log in self.scratch.glob("*.log"))
        return "\n".join(filter(None, logs))

    def dismiss(self) -> None:  # noqa: B027
        """Safe from any thread: make whatever waits for the backend fail soon."""

    def close(self) -> None:
        remove(self.scratch)
