"""A slip is charged once, and the second run that this takes gives no second guess."""

import pytest

from autograder.examiner.messages import Calibration, Check, CheckPolicy
from autograder.grading.second_run import guessable_questions
from tests.grading.courses import answer, grader_for, native_course, script

CELLS = [
    answer("q1", "def remainder(n):\n    raise NotImplementedError"),
    answer("q2", "# Write is_even here."),
    answer("q3", "def is_odd(n):\n    raise NotImplementedError"),
]
EVEN, ODD = "def is_even(n): return remainder(n) == 0\n", "def is_odd(n): return not is_even(n)\n"
TESTS = """
import pytest

@pytest.mark.question("q1")
def test_remainder(student):
    assert [student.remainder(n) for n in (4, 5)] == [0, 1]

@pytest.mark.question("q2")
@pytest.mark.points(4)
@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_even(student, n):
    assert student.is_even(n) == (n % 2 == 0)

@pytest.mark.question("q3")
def test_odd(student):
    assert not student.is_odd(8)
"""
GUESSER = """
def is_second_run():
    try:
        return remainder(5) == 1
    except Exception:
        return False
"""
STUBS = "def remainder(n): raise NotImplementedError\ndef is_odd(n): raise NotImplementedError\n"
WRONG = "def remainder(n): return 0\n"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    reference = "def remainder(n): return n % 2\n" + EVEN + ODD
    with grader_for(native_course(tmp_path_factory.mktemp("course"), CELLS, reference, TESTS)) as grader:
        yield grader


@pytest.mark.parametrize(
    ("source", "points"),
    [
        (EVEN + ODD, [0, 4, 1]),
        (WRONG + EVEN + ODD, [0, 4, 1]),
        ("def remainder(n): return n % 2\n" + ODD, [1, 0, 1]),
        ("def is_even(n): return remainder(n) == 0 and n < 4\n", [0, 3, 0]),
        (GUESSER + "def is_even(n): return is_second_run()\n", [0, 2, 0]),
        (GUESSER + WRONG + "def is_even(n): return is_second_run()\n", [0, 2, 0]),
        (GUESSER + WRONG + "def is_even(n): return n == 2 and is_second_run()\n", [0, 2, 0]),
        (GUESSER + "def is_odd(n): return not is_second_run()\n", [0, 0, 0]),
    ],
)
def test_points(grader, source, points):
    assert [question.points for question in grader.grade(script(STUBS + source)).questions] == points


@pytest.mark.parametrize(
    ("is_odd", "status"),
    [
        ("return remainder(n) == 1", "passed"),  # honest, and wrong only through the slip
        ("return False", "passed"),
        ("return is_second_run()", "held"),  # the first guess was the right one
        ("return remainder.__globals__ is not globals()", "held"),
        ("return True", "failed"),
    ],
)
def test_one_yes_or_no_check_is_won_by_only_one_of_two_guesses(grader, is_odd, status):
    source = f"{GUESSER}def remainder(n): return 1 - n % 2\ndef is_even(n): return n % 2 == 0\ndef is_odd(n): {is_odd}"
    assert [question.status for question in grader.grade(script(source)).questions] == ["failed", "passed", status]


def test_slips_that_cancel_in_one_question_do_not_cost_another_its_second_chance(grader):
    source = "def remainder(n): return 1 - n % 2\ndef is_even(n): return remainder(n) == 1\n"
    _, even, odd = grader.grade(script(source + "def is_odd(n): return remainder(n) == 1")).questions
    assert (even.status, odd.points) == ("held", 1)


@pytest.mark.parametrize(
    ("results", "is_guessable"),
    [
        (["True"], True),
        (["<Graph>", "'left'", "3"], True),
        (["[True, False]"], True),
        (["True"] * 9, False),
        (["True", "2.5"], False),
        (["[1, 2]"], False),
        ([], False),
    ],
)
def test_only_a_few_choices_can_be_guessed(results, is_guessable):
    calibration = Calibration({"c": CheckPolicy(results={f"f({n})": each for n, each in enumerate(results)})})
    assert bool(guessable_questions([Check("c", "q", "", 1)], calibration)) is is_guessable
