"""Loading a program, reading what was handed in for it, and the helpers that its tests use."""

import pytest

from autograder.course import load_assignment
from autograder.errors import AutograderError, UnclearSubmission
from autograder.files import zip_bytes
from autograder.intake import read_work
from autograder.testing import Mismatch, assert_choice, assert_output
from tests.grading.courses import NAME
from tests.program.shop import SOLVED, STARTERS, TESTS, program_course, submission

WORK = submission()
PRICING = WORK["pricing.py"]


@pytest.fixture(scope="module")
def assignment(tmp_path_factory):
    copied = {"prices.csv": "1", "tests/cases.json": "[]"}
    course = program_course(tmp_path_factory.mktemp("course"), STARTERS | copied, SOLVED | TESTS | copied)
    return load_assignment(course, NAME)


def test_only_the_program_is_the_students(assignment):
    assert set(assignment.editable) == assignment.reference.keys() == SOLVED.keys()
    assert assignment.hidden_tests.keys() == TESTS.keys()


def test_a_solution_that_nobody_could_hand_in_is_refused(tmp_path):
    with pytest.raises(AutograderError, match="hand_in"):
        load_assignment(program_course(tmp_path, {"README.md": ""}, SOLVED | TESTS), NAME)


def without(name):
    return {path: data for path, data in WORK.items() if path != name}


@pytest.mark.parametrize(
    "files",
    [
        {"hw.zip": zip_bytes({f"my work/{path}": data for path, data in WORK.items()})},
        {path.rpartition("/")[2]: data for path, data in without("shop/__init__.py").items()},
        without("pricing.py") | {"Pricing (1).py": PRICING},
        without("pricing.py") | {"ada_homework.py": PRICING},
        WORK | {"old/tip.py": b"", "prices.csv": b"2", "conftest.py": b"raise SystemExit"},
    ],
)
def test_the_work_is_found_however_it_is_handed_in(assignment, files):
    assert {"shop/__init__.py": b""} | read_work(assignment, files).files == WORK


@pytest.mark.parametrize(
    "files",
    [
        WORK | {"old/pricing.py": PRICING + b"RATE = 1"},
        {"pricing_final.py": PRICING, "tip.py": b""} | {"pricing.py": None},
        {"report.pdf": b"%PDF"},
        {},
    ],
)
def test_doubt_about_the_files_is_a_hold(assignment, files):
    with pytest.raises(UnclearSubmission):
        read_work(assignment, {path: assignment.blank[path] if data is None else data for path, data in files.items()})


@pytest.mark.parametrize(
    ("actual", "message"),
    [
        ("a b\nTotal: 4\n", "line 2, column 8"),
        ("a b\n", "ends too early"),
        ("a b\nTotal: 3\nbye", "line 3 of the output is one too many"),
        ("A  b\n\ntotal: 3", "line 1, column 1"),
    ],
)
def test_output_says_where_it_first_differs(actual, message):
    with pytest.raises(Mismatch, match=message):
        assert_output(actual, "a b\nTotal: 3")
    assert_output("A  b\n\ntotal: 3\n", "a b\nTotal: 3", ignore=["spacing", "case"])


def test_choices_are_read_as_students_write_them():
    for written in ("a, C", "AC", ["c", "(a)"], "a and c"):
        assert_choice(written, "a", "c")
    for written in ("a", "abc", None, ...):
        with pytest.raises(Mismatch):
            assert_choice(written, "a", "c")
