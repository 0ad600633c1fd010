"""A slip is charged once, and the second run that this takes gives no second guess."""

import pytest

from tests.engine.courses import answer, grader_for, native_course, script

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
