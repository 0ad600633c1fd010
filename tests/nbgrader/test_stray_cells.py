"""Stray code and failures of the machine, where the tests are cells among the student's."""

import pytest

from autograder.candidate.faults import MachineCause
from tests.grading.courses import NAME, answer, cell, grader_for, notebook, write

MEDIAN, TEXT = "def median(x):\n    return sorted(x)[1]", "text = open('data/x.txt').read()"


def cells(median=MEDIAN, text=TEXT, scratch=""):
    tests = {"first": "found = median([3, 1, 2])", "second": "assert found == 2", "third": "assert text == 'one'"}
    first, second, third = (cell(code, grade=True, locked=True, grade_id=id, points=1) for id, code in tests.items())
    return notebook(answer("a", median), cell(scratch), first, second, answer("b", text), third)


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    write(course, {f"source/{NAME}/{NAME}.ipynb": cells(scratch="# Try it."), f"source/{NAME}/data/x.txt": "one"})
    with grader_for(course) as grader:
        yield grader


@pytest.mark.parametrize(
    ("changes", "points"),
    [
        ({"scratch": "median = median([3, 1, 2])"}, [1, 1, 1]),
        ({"scratch": "%cd data", "text": "text = open('x.txt').read()"}, [1, 1, 1]),
        ({"text": "base = '/Users/ada/'\ntext = open(base + 'data/x.txt').read()"}, [1, 1, 1]),
        ({"scratch": "import absent_package", "text": "text = 'two'"}, [1, 1, 0]),
        ({"text": "import absent_package\ntext = absent_package.read()"}, [1, 1, None]),
        ({"median": "def median(x):\n    import absent_package", "text": "text = oops"}, [None, None, 0]),
    ],
)
def test_points(grader, changes, points):
    questions = grader.grade({f"{NAME}.ipynb": cells(**changes)}).questions
    assert [question.points for question in questions] == points
    assert {each.checks[0].cause for each in questions if each.points is None} <= {MachineCause.PACKAGE}
