"""`check` passes a notebook exactly if grading gives it full marks, where grading's reasons are all visible."""

import json
import shutil

import pytest

import autograder
from autograder.course.release_record import RECORD
from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook, script
from tests.nbgrader import build

FILE = f"{NAME}.ipynb"
SETTINGS = 'memory_mb = 100\n[questions.test_plain]\nforbid = ["math.fsum"]\n[questions.test_slow]\ntime_limit = 0.3'
# By name, the value of the right answer's function, and its test cell.
QUESTIONS = {
    "plain": ("2", "assert plain() == TWO"),
    "truth": ("True", "truth()"),
    "score": ("1", "score()"),
    "shown": ("0.5", "shown()"),
    "noisy": ("2", "import sys\nif noisy() != 2:\n    print('wrong', file=sys.stderr)"),
    "secret": ("2", build.hidden("assert secret() == 2 + 0 * 424242")),
    "helped": ("helper.TWO", "assert helped() == 2"),
    "slow": ("2", "assert slow() == 2"),
}


def function(name, value):
    return f"def {name}():\n    return {value}"


def answers(**values):
    return {name: {"source": function(name, value)} for name, value in values.items()}


RIGHT = answers(**{name: value for name, (value, _) in QUESTIONS.items()})
SPIN = """import time
def slow():
    end = time.process_time() + 0.55
    while time.process_time() < end: pass
    return 2"""
# Changes to the cells of the right notebook, where None deletes one. Each costs the questions listed with it.
CASES = {
    "right": ({}, ""),
    "false, no points, a complaint": (answers(truth="False", score="0", noisy="3"), "truth score noisy"),
    "no verdict, part of the points, an error": (
        answers(truth="None", score="0.5", secret="tow"),
        "truth score secret",
    ),
    "tests made Markdown, edited and deleted": (
        answers(plain="3", noisy="3", helped="3")
        | {"test_plain": {"cell_type": "markdown"}, "test_noisy": {"source": "pass"}, "test_helped": None},
        "plain noisy helped",
    ),
    "a locked cell edited, an answer blank": (
        answers(plain="3") | {"setup": {"source": "import helper\nTWO = 3"}, "secret": {}},
        "plain secret",
    ),
    "forbidden, slow and greedy": (
        answers(
            plain="__import__('math').fsum([2])",
            helped="(bytearray(b'1') * 200_000_000, __import__('time').sleep(1), 2)[2]",
        )
        | {"slow": {"source": SPIN}},
        "plain helped slow",
    ),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    cells = [build.given("import helper\nTWO = 2", "setup")]
    for name, (value, test) in QUESTIONS.items():
        solution = f"def {name}():\n    ### BEGIN SOLUTION\n    return {value}\n    ### END SOLUTION"
        cells += [build.answer(solution, name), build.graded(test, f"test_{name}")]
    files = {f"source/{NAME}/{FILE}": cells, f"source/{NAME}/helper.py": "TWO = 2", f"source/{NAME}/data.csv": "1"}
    root = build.write_course(
        tmp_path_factory.mktemp("course"), files | {f"solutions/{NAME}/assignment.toml": SETTINGS}
    )
    autograder.release(NAME, course=root)
    return root


def students_copy(course, folder, changes):
    shutil.copytree(course / "release" / NAME, folder)
    document, changes = json.loads((folder / FILE).read_text()), RIGHT | changes
    edits = [(each, changes.get(each["metadata"]["nbgrader"]["grade_id"], {})) for each in document["cells"]]
    (folder / FILE).write_text(
        json.dumps(document | {"cells": [each | edit for each, edit in edits if edit is not None]})
    )
    return folder


def failing(questions):
    return {question.name.removeprefix("test_") for question in questions if question.status != "passed"}


def test_check_fails_the_questions_that_grading_fails(course, tmp_path):
    with grader_for(course) as grader:
        for case, (changes, lost) in CASES.items():
            folder = students_copy(course, tmp_path / case, changes)
            report = autograder.check(folder=folder, quiet=True)
            graded = grader.grade({FILE: (folder / FILE).read_bytes()})
            assert failing(report.questions) == failing(graded.questions) == set(lost.split()), f"{case}\n{report}"
            assert report.passed == (not lost) == ("The visible checks pass" in str(report))
            assert "test_secret: ok" not in str(report)


def test_the_record_holds_no_secret(course):
    record = (course / "release" / NAME / RECORD).read_text()
    assert "test_secret" in record and "424242" not in record and "return" not in record


def test_edits_to_given_files_do_not_count(course, tmp_path):
    folder = students_copy(course, tmp_path / "mine", answers(helped="helper.MINE"))
    (folder / "helper.py").write_text("TWO = MINE = 2")
    (folder / "data.csv").write_text("2")
    report = autograder.check(folder=folder, quiet=True)
    assert failing(report.questions) == {"helped"}
    assert "you edited helper.py" in str(report) and "data.csv has been changed" in report.problems[0]


def test_a_release_that_nbgrader_made_is_judged_strictly(course, tmp_path):
    changes = answers(truth="False", score="0", noisy="3", plain="3", shown="7") | {"secret": {}}
    edits = {"test_plain": {"cell_type": "markdown"}, "test_helped": {"source": "pass"}}
    folder = students_copy(course, tmp_path / "mine", changes | edits)
    (folder / RECORD).unlink()
    report = autograder.check(folder=folder, quiet=True)
    assert failing(report.questions) == {"truth", "score", "noisy", "plain", "secret"}
    assert [problem.split()[2] for problem in report.problems] == ["test_helped"]


def test_written_answers_in_a_script_and_a_notebook_from_colab(tmp_path):
    test = 'import pytest\n@pytest.mark.question("two")\ndef test_two(student):\n    assert student.two() == 2'
    essays = [
        cell("YOUR ANSWER HERE", "markdown", solution=True, grade=True, points=1, grade_id=id) for id in ("why", "how")
    ]
    right, visible = function("two", 2), {f"assignments/{NAME}/test_visible.py": test}
    course = native_course(tmp_path, [answer("two"), *essays], right, test, files=visible)
    (released,) = autograder.release(NAME, course=course)
    files = script(
        f"# why: It is even,\n# and small.\n\n# A remark about the code, which goes\n# on for two lines.\n{right}"
    )
    (released.folder / "mine.py").write_bytes(files[f"{NAME}.py"])
    report = autograder.check("mine.py", folder=released.folder, quiet=True)
    assert report.unwritten == ["how"] and "`# how:`" in str(report)
    in_colab = cell(f"%pip install -q autograder\n!unzip -nq {NAME}.zip\n%cd {NAME}")
    with grader_for(course) as grader:
        _, why, how = grader.grade(files).questions
        assert grader.grade({FILE: notebook(in_colab, answer("two", right), *essays)}).questions[0].points == 1
    assert why.answer.endswith("It is even,\nand small.") and "remark" not in why.answer
    assert how.status == "unmarked" and "even" not in how.answer, "a marker still sees what may be an answer"


def test_a_call_from_a_notebook_with_test_cells_checks_the_saved_file(course, tmp_path):
    folder = students_copy(course, tmp_path / "mine", answers(truth="False"))
    report = autograder.check("test_truth", folder=folder, quiet=True)
    assert failing(report.questions) == {"truth"} and "as it was last saved" in str(report)
