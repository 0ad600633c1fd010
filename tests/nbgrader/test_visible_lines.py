"""What a test's visible lines bind may have to be made again beside the code. Their other effects happen once."""

import pytest

from tests.grading.courses import NAME, answer, cell, grader_for, notebook, write

APPENDS = "with open('numbers', 'a') as f:\n    f.write('4\\n')\nassert total('numbers') == 10"
TOTAL = "def total(path):\n    with open(path) as {0}:\n        return sum(map(int, {0}.read().split()))"


def cells(total, later="pass"):
    tests = "open('numbers', 'w').write('1 2 3 ');", APPENDS, "assert open('numbers').read() == '1 2 3 4\\n'"
    first, second, third = (
        cell(code, grade=True, locked=True, grade_id=f"t{n}", points=1) for n, code in enumerate(tests)
    )
    return notebook(answer("a", total), first, second, answer("b", later), third)


@pytest.fixture(scope="module", params=["f", "file"])
def grader(request, tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    write(course, {f"source/{NAME}/{NAME}.ipynb": cells(TOTAL.format(request.param))})
    with grader_for(course) as grader:
        yield grader


@pytest.mark.parametrize(
    ("total", "later", "points"),
    [
        (TOTAL.format("f"), "pass", [1, 1, 1]),
        (TOTAL.format("file"), "with open('numbers') as f:\n    print(f.read())", [1, 1, 1]),
        (TOTAL.format("file"), "def unused():\n    return f.name", [1, 1, 1]),
        (TOTAL.format("file"), "print(f.closed)", [1, 1, 1]),
        (TOTAL.format("f") + " + 1", "f = 2\nprint(f)", [1, 0, 1]),
    ],
)
def test_a_file_is_appended_to_once(grader, total, later, points):
    result = grader.grade({f"{NAME}.ipynb": cells(total, later)})
    assert [question.points for question in result.questions] == points
    assert not result.incidents
