"""Answers that are variables or files, on the manual's examples."""

import io
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from autograder.course import load_assignment
from autograder.grading.grader import Grader
from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook, statuses
from tests.program.shop import program_course

EXAMPLES = Path(__file__).parents[2] / "examples"


def points(result):
    assert not result.problem
    return {question.name: question.points for question in result.questions}


@pytest.fixture(scope="module")
def birds():
    with Grader(load_assignment(EXAMPLES, "birds"), jobs=1) as grader:
        yield grader


def answered(grader, **sources):
    document = json.loads(grader.assignment.reference["reference.ipynb"])
    for each in document["cells"]:
        each["source"] = sources.get(each["metadata"].get("nbgrader", {}).get("grade_id"), each["source"])
    return {"birds.ipynb": json.dumps(document).encode()}


def test_a_variable_is_tested_where_it_stands(birds):
    drawn = "import matplotlib.pyplot as plt\n"
    drawn += "_, ax = plt.subplots()\nax.plot(clean.wing, clean.grams, 'o')\nax.set_title('Birds')"
    result = birds.grade(answered(birds, ax=drawn, trend="ax = clean.hist()\nclean = None\ntrend = '(C)'"))
    assert points(result) == dict.fromkeys(["clean", "heaviest", "ax", "trend"], 1)


def test_a_wrong_variable_is_charged_once(birds):
    result = birds.grade(answered(birds, clean="clean = birds.head(2)", trend="trend = 'a c'"))
    assert points(result) == {"clean": 0, "heaviest": 1, "ax": 1, "trend": 0}


@pytest.mark.parametrize("source", ["cleaned = birds.dropna()", "", "clean = ..."])
def test_so_is_one_that_is_misnamed_or_left_out(birds, source):
    assert points(birds.grade(answered(birds, clean=source))) == {"clean": 0, "heaviest": 1, "ax": 1, "trend": 1}


def test_a_statement_that_runs_out_of_memory_is_told_so(birds):
    result = birds.grade(answered(birds, trend="trend = 'c'\nraise MemoryError"))
    assert result.points == 4 and "ran out of memory" in result.incidents[0]


def test_a_script_as_the_reference_and_a_file_as_an_answer(tmp_path):
    tests = """
        import pickle, pytest
        from autograder.testing import score_on_scale
        @pytest.mark.question("rows")
        def test_rows(student):
            assert student.rows == [1, 2]
        @pytest.mark.question("total")
        def test_predictions(student):
            found = open("predictions.csv").read().split()
            score_on_scale(sum(a == b for a, b in zip(found, "abcd")), zero_at=0, full_at=5)
        @pytest.mark.question("weights")
        def test_weights(student):
            assert pickle.load(open("weights.pkl", "rb")) == 1j
    """
    cells = [answer(name, f"{name} = ...") for name in ("rows", "total", "weights")]
    files = {
        f"assignments/{NAME}/predictions.csv": "x x x x",
        f"solutions/{NAME}/predictions.csv": "a b c d",
        f"solutions/{NAME}/weights.pkl": b"c__builtin__\ncomplex\n(I0\nI1\ntR.",
    }
    reference = "rows = [1, 2]\ntotal = 3\nweights = 1"
    course = native_course(tmp_path, cells, reference, tests, 'hand_in = ["weights.pkl"]', files)
    work = notebook(answer("rows", "rows = [1]"), cell("rows.append(2)"), answer("total", "total = rows.pop()"))
    with grader_for(course) as grader:
        both = grader.grade({f"{NAME}.ipynb": work, "predictions.csv": b"a b c x"})
        alone = grader.grade({"work/predictions.csv": b"a x x x"})
    assert points(both) == {"rows": 1, "total": Fraction(3, 5), "weights": None}
    assert "must be loaded in a probe" in both.questions[2].checks[0].message
    assert points(alone)["total"] == Fraction(1, 5) and statuses(alone)["rows"] == "unanswered"


def test_weights_earn_on_a_scale():
    assignment = load_assignment(EXAMPLES, "model")
    np.save(weights := io.BytesIO(), [1.0, 0.0])
    with Grader(assignment, jobs=1) as grader:
        rough = grader.grade(assignment.reference | {"weights.npy": weights.getvalue()})
        without = grader.grade({"model.py": assignment.reference["model.py"]})
    assert 6 < rough.points < 10 and without.points == 0
    assert "weights.npy was not handed in" in without.repairs


def test_a_file_of_the_samples_size_does_not_stay_for_the_next_student(tmp_path):
    tests = "def test_predictions():\n    assert open('predictions.csv').read() == '1,1'"
    starters = {"predictions.csv": "0,0", "notes.txt": "none"}
    solved = {"predictions.csv": "1,1", "notes.txt": "mine", "test_predictions.py": tests}
    with grader_for(program_course(tmp_path, starters, solved)) as grader:
        handed_in = [{"notes.txt": b"some"}, {"predictions.csv": b"1,1"}, {"notes.txt": b"more"}]
        assert [grader.grade(files).points for files in handed_in] == [0, 1, 0]
