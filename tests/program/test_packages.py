"""A program whose files all lie in packages, from a student's folder to their grade."""

import shutil

import pytest

import autograder
from autograder.course import load_assignment
from autograder.intake import read_work
from autograder.student.choosing import choose_files, which_assignment
from autograder.student.replies import Offer
from tests.grading.courses import NAME, grader_for, write
from tests.program.shop import lost, program_course

FEES = "lib/core/fees.py"
STUB = "RATE = {}\n\ndef fee(days):\n    raise NotImplementedError\n"
SOLVED = "RATE = {}\n\ndef fee(days):\n    return days * RATE\n"
TESTS = "from lib.core.fees import fee\ndef test_fee():\n    assert fee(2) == 6\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """It was first released with the wrong rate."""
    starters = {FEES: STUB.format(1), "lib/__init__.py": '"""A library."""', "lib/core/__init__.py": ""}
    folder = tmp_path_factory.mktemp("course")
    program_course(folder, starters | {"test_fees.py": TESTS}, {FEES: SOLVED.format(3)})
    autograder.release(NAME, course=folder)
    write(folder, {f"assignments/{NAME}/{FEES}": STUB.format(3)})
    autograder.release(NAME, course=folder)
    return folder


def test_corrections_reach_early_copies_and_an_empty_init_is_the_students(course):
    early = SOLVED.format(1)
    through_the_package = {
        FEES: b"from lib import times\ndef fee(days): return times(days, 3)",
        "lib/__init__.py": b"from .sums import times",
        "lib/sums.py": b"from operator import mul as times",
    }
    with grader_for(course) as grader:
        corrected = grader.grade({FEES: early.encode()})
        worked_around = grader.grade({FEES: early.replace("* RATE", "* RATE * 3").encode()})
        assert lost(corrected) == lost(worked_around) == lost(grader.grade(through_the_package)) == {}
    assert corrected.repairs == [f"{FEES} was from an earlier release and was brought up to date"]


def test_the_starter_is_graded_for_a_module_that_was_not_handed_in(tmp_path):
    unchanged = {"rates.py": "RATE = 3", "lib/__init__.py": "VERSION = 1"}
    solved = {FEES: "from rates import RATE\ndef fee(days): return days * RATE"}
    tests = {"test_fees.py": f"{TESTS}def test_rate():\n    import rates\n    assert rates.RATE == 3"}
    with grader_for(program_course(tmp_path, unchanged | {FEES: ""}, unchanged | solved | tests)) as grader:
        assert lost(grader.grade({"fees.py": solved[FEES].encode()})) == {}


def test_the_untouched_starter_of_an_earlier_release_is_no_work(course):
    assignment, old, done = load_assignment(course, NAME), STUB.format(1).encode(), SOLVED.format(3).encode()
    assert read_work(assignment, {FEES: old}).is_blank
    assert read_work(assignment, {f"old/{FEES}": old, f"new/{FEES}": done}).files == {FEES: done}


def test_a_student_checks_and_hands_in_from_anywhere_in_a_renamed_folder(course, tmp_path):
    home = shutil.copytree(course / "release" / NAME, tmp_path / "mine")
    write(home, {FEES: "from ..extra.own import fee", "lib/extra/own.py": SOLVED.format(3)})
    assert autograder.check(folder=home / "lib" / "core", quiet=True)

    offer = Offer({NAME: list(load_assignment(course, NAME).editable), "other": ["other.py"]}, 10**6)
    assert which_assignment(offer, "", home, []) == NAME
    everything = {FEES, "lib/extra/own.py", "lib/__init__.py", "lib/core/__init__.py"}
    for named in ([], [home / FEES]):
        assert choose_files(offer, NAME, named, home).paths.keys() == everything
