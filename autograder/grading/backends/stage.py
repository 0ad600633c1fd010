"""The stage: a scratch copy of an assignment's data and tests, from which the examiner loads them."""

from __future__ import annotations

from pathlib import Path

from autograder.course.model import Assignment, is_test_module
from autograder.examiner.messages import Setup
from autograder.sandbox.folder import write_files


class Stage:
    """`reference` is the reference solution's cells. With `visible`, the visible tests are staged for the hidden."""

    path: Path
    setup: Setup

    def __init__(self, assignment: Assignment, reference: list[tuple[str, str]], visible: bool, seed: int) -> None:
        # Students read what visible checks say, so the examiner of those must hold nothing hidden.
        self.assignment = assignment.without_hidden_tests() if visible else assignment
        self.reference, self._visible, self._seed = reference, visible, seed
        self.reference_stops: dict[str, tuple[int, list[str]]] = {}

    def write(self, path: Path) -> None:
        """Lay the files out as in a course, and set `setup` to tell the examiner where they are."""
        assignment, visible = self.assignment, self._visible
        public, secret = path / "assignments" / assignment.name, path / "solutions" / assignment.name
        home, tests = (public, assignment.visible_tests) if visible else (secret, assignment.hidden_tests)
        write_files(public, assignment.files | assignment.hidden_data)
        write_files(home, tests)
        self.path = path
        self.setup = make_setup(assignment, self.reference, public, home, visible=visible, seed=self._seed)
        self.setup.reference_stops = self.reference_stops if self.setup.reference else {}
        if assignment.runner.imports_the_work:
            write_files(solved := path / "solved" / assignment.name, assignment.files | tests | assignment.reference)
            self.setup.solved_dir = str(solved)


def make_setup(
    assignment: Assignment, reference: list[tuple[str, str]], public: Path, home: Path, *, visible: bool, seed: int
) -> Setup:
    """What the examiner is told. `public` is the folder with the data, and `home` the one with the tests."""
    tests = assignment.visible_tests if visible else assignment.hidden_tests
    is_program = assignment.runner.imports_the_work
    return Setup(
        templates=assignment.templates,
        questions=tuple(question.name for question in assignment.questions if not question.manual),
        suite=assignment.runner.suite,
        points={each.name: each.points for each in assignment.questions if each.points is not None},
        reference=reference if assignment.runner.has_reference_fixture and not visible else [],
        assignment_dir=str(public),
        test_files=[str(home / file) for file in tests if is_test_module(file, for_unittest=is_program)],
        given_files=list(assignment.files),
        editable_files=list(assignment.editable),
        hidden_files=list(assignment.hidden_data),
        visible=visible,
        seed=seed,
        cases=assignment.cases,
        reseeding=assignment.reseeding,
        has_reference=bool(assignment.reference),
    )
