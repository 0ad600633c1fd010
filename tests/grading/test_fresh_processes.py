"""Every student gets a fresh examiner and a fresh candidate, so nothing passes from one to the next."""

import pytest

from tests.grading.courses import answer, grader_for, native_course, script

HEAD = "import functools, itertools, numpy as np, pytest\npytestmark = pytest.mark.question('f')\n"
# Each would pass the wrong second student on what the right first one left behind.
LEAKY_TESTS = {
    "a list": "seen = []\ndef test_f(student):\n    seen.append(student.f())\n    assert seen[0] == 1",
    "an array in a shared fixture": """
@pytest.fixture(scope="module")
def best(): return np.zeros(1)
def test_f(student, best):
    np.maximum(best, student.f(), out=best)
    assert best[0] == 1
""",
    "a cache": """
@functools.cache
def once(): return _student.f()
def test_f(student):
    global _student
    _student = student
    value = once()
    del _student
    assert value == 1
""",
    "a counter kept in C": "turn = itertools.count()\ndef test_f(student):\n    assert student.f() + next(turn) == 1",
    "a library": "def test_f(student):\n    np.top = max(getattr(np, 'top', 0), student.f())\n    assert np.top == 1",
}


@pytest.mark.parametrize("tests", LEAKY_TESTS.values(), ids=LEAKY_TESTS)
def test_nothing_passes_between_students(tmp_path, tests):
    native_course(tmp_path, [answer("f")], "def f(): return 1", HEAD + tests)
    with grader_for(tmp_path) as grader:
        assert [grader.grade(script(f"def f(): return {value}")).points for value in (1, 0, 1)] == [1, 0, 1]


def test_students_share_neither_an_examiner_nor_a_candidate(tmp_path):
    tests = "import os\ndef test_f(student):\n    assert student.f() == 1, str(os.getpid())"
    native_course(tmp_path, [answer("f")], "def f(): return 1", HEAD + tests)
    with grader_for(tmp_path) as grader:
        checks = [grader.grade(script("from os import getpid as f")).questions[0].checks[0] for _ in range(2)]
    assert checks[0].message.split("\n")[0] != checks[1].message.split("\n")[0]
    assert checks[0].example.actual != checks[1].example.actual


def test_a_right_answer_passes_however_many_came_before(tmp_path):
    stack = "class Stack: pass\ndef f(): return Stack()"
    tests = "def test_f(student):\n    assert isinstance(student.f(), student.Stack)"
    native_course(tmp_path, [answer("f")], stack, HEAD + tests)
    with grader_for(tmp_path) as grader:
        assert [grader.grade(script(stack)).points for _ in range(30)] == [1] * 30


def test_the_spawners_own_settings_are_not_taken_for_the_tests(tmp_path):
    """It forks with the garbage collector off."""
    tests = (
        "import gc\ndef test_f(student):\n    assert student.f()\n    gc.disable()\n    assert not student.f()\n"
        "    gc.enable()\n    assert student.f()"
    )
    right = "import gc\ndef f(): return gc.isenabled()"
    native_course(tmp_path, [answer("f")], right, HEAD + tests)
    with grader_for(tmp_path) as grader:
        assert grader.grade(script(right)).points == 1
