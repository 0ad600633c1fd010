"""The stage: a scratch copy of an assignment's data and tests, from which the examiner loads them."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from autograder.course.model import Assignment, Files, Role, Template
from autograder.examiner.messages import Setup
from autograder.sandbox.folder import write_files


def files_of_test_cells(assignment: Assignment) -> Files:
    """They lie beside the assignment's own, wherever tests run."""
    return assignment.hidden_tests if assignment.has_test_cells else {}


def _without_secrets(assignment: Assignment) -> Assignment:
    cells = (tuple(replace(cell, master="") for cell in template.cells) for template in assignment.templates)
    templates = tuple(Template(each.name, own) for each, own in zip(assignment.templates, cells, strict=True))
    return replace(assignment, templates=templates, hidden_tests={})


class Stage:
    """`reference` is the reference solution's cells. With `visible`, the visible tests are staged for the hidden."""

    path: Path
    setup: Setup

    def __init__(self, assignment: Assignment, reference: list[tuple[str, str]], visible: bool, seed: int) -> None:
        # Students read what visible checks say, so the examiner of those must hold nothing hidden.
        self.assignment = _without_secrets(assignment) if visible else assignment
        self.reference, self._visible, self._seed = reference, visible, seed

    def write(self, path: Path) -> None:
        """Lay the files out as in a course, and set `setup` to tell the examiner where they are."""
        assignment, visible = self.assignment, self._visible
        public, secret = path / "assignments" / assignment.name, path / "solutions" / assignment.name
        home, tests = (public, assignment.visible_tests) if visible else (secret, assignment.hidden_tests)
        write_files(public, assignment.files | files_of_test_cells(assignment))
        write_files(home, tests)
        self.path = path
        self.setup = make_setup(assignment, self.reference, public, home, visible=visible, seed=self._seed)


def make_setup(
    assignment: Assignment, reference: list[tuple[str, str]], public: Path, home: Path, *, visible: bool, seed: int
) -> Setup:
    """What the examiner is told. `public` is the folder with the data, and `home` the one with the tests."""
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
