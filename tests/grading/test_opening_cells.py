"""A notebook's opening cells are drawn once for a class's feedback, and each page shows what a whole run would."""

import pytest

from autograder.grading.backends.base import FOR_GRADING
from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook

RIGHT = "def f(): return 1"
TESTS = "import pytest\n@pytest.mark.question('f')\ndef test_f(student):\n    assert student.f() == 1"
GIVEN = cell("import os, random\nimport matplotlib.pyplot as plt\nseen = [random.random()]\nprint(os.getpid())")
PLOT = "seen.append(2)\nplt.plot(seen)\nplt.title('Given')\nplt.show()\nlen(seen)"
OWN = answer("f", f"{RIGHT}\nseen.append(random.random())\nprint(seen)\nplt.bar(['own'], [3]);")


def outputs(grader, *cells):
    work = grader.execute({f"{NAME}.ipynb": notebook(*cells)})
    return [each.outputs for each in work.notebooks[0].cells]


@pytest.mark.parametrize("tags", [(), ["try-it"]])
def test_they_run_once_and_show_the_same(tmp_path, monkeypatch, tags):
    plot = cell(PLOT, tags=tags)
    native_course(tmp_path, [GIVEN, plot, answer("f")], RIGHT, TESTS)
    with grader_for(tmp_path) as grader:
        first, second = (outputs(grader, GIVEN, plot, OWN) for _ in range(2))
        monkeypatch.setattr("autograder.grading.grader.WorkerKind", lambda *_: FOR_GRADING)
        process, *afresh = outputs(grader, GIVEN, plot, OWN)
        assert grader.grade({f"{NAME}.ipynb": notebook(GIVEN, plot, OWN)}).points == 1
    assert first == second, "the same process printed its number"
    assert process != first[0]
    assert first[1:] == afresh
    assert all(any("image/png" in output.get("data", ()) for output in each) for each in afresh)


def test_one_that_writes_a_file_runs_for_each_student(tmp_path):
    writes = cell("open('made', 'w').close()", tags=["try-it"])
    own = answer("f", f"{RIGHT}\nprint(os.listdir())")
    native_course(tmp_path, [GIVEN, writes, answer("f")], RIGHT, TESTS)
    with grader_for(tmp_path) as grader:
        first, second = (outputs(grader, GIVEN, writes, own) for _ in range(2))
    assert first[0] != second[0]
    assert "made" in second[2][0]["text"]


@pytest.mark.parametrize(
    ("above", "between"),
    [("", "xs.reverse()"), ("", "xs[0] = 9\ndel xs[0]\nxs.append(3)"), ("", "ys = []"), ("ys = []", "")],
)
@pytest.mark.parametrize("tags", [(), ["try-it"]])
def test_a_students_cell_among_them_runs_where_it_stands(tmp_path, above, between, tags):
    first, second, right = cell("xs = [3, 1, 2]"), cell("xs = ys = sorted(xs)"), "def f(): return xs[0] * ys[0]"
    native_course(tmp_path, [first, cell("print(xs)", tags=["try-it"]), second, answer("f")], right, TESTS)
    work = notebook(cell(above), first, cell(between, tags=tags), second, answer("f", right))
    with grader_for(tmp_path) as grader:
        assert grader.grade({f"{NAME}.ipynb": work}).points == 1


def test_a_figure_can_be_shown_again_and_a_loop_is_explained(tmp_path):
    native_course(tmp_path, [GIVEN, answer("f")], RIGHT, TESTS)
    own = [cell("figure = plt.figure()\nplt.plot([1]);"), cell("figure"), cell("k = 1\nwhile k > 0:\n    pass")]
    own += [cell("%%writefile mine.py\nn = 1\nwhile n:\n    pass"), cell("import mine")]
    with grader_for(tmp_path) as grader:
        _, _, made, again, in_cell, _, in_module = outputs(grader, GIVEN, answer("f", RIGHT), *own)
    assert again[0]["data"]["image/png"] == made[0]["data"]["image/png"]
    assert "`while k > 0` on line 2 of cell 5 never ends" in in_cell[0]["traceback"][0]
    assert "`while n` on line 2 of mine.py never ends" in in_module[0]["traceback"][0]
