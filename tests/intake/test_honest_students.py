"""Every case again, through the real grader and its sandbox, in both course formats."""

import pytest

from autograder.grading.grader import Grader
from autograder.grading.machine import why_no_sandbox
from autograder.results import Status
from tests.intake.cases import FILES, RUNS, UNCLEAR
from tests.intake.course import WHY, Copy, nbgrader_assignment, question

pytestmark = pytest.mark.skipif(bool(why_no_sandbox()), reason="this machine has no sandbox")


@pytest.fixture(scope="module")
def results(assignment):
    """One batch, so that a bad submission is also seen not to stop the others."""
    submissions = {name: make(Copy(assignment)) for name, make in FILES.items()}
    submissions |= {name: edit(Copy(assignment)).files() for name, (edit, _) in RUNS.items()}
    submissions |= {name: make(Copy(assignment)) for name, (make, _) in UNCLEAR.items()}
    with Grader(assignment) as grader:
        return dict(grader.map(lambda name: grader.grade(submissions[name]), reversed(submissions)))


@pytest.mark.parametrize(
    ("case", "points"), [*((name, 7) for name in FILES), *((name, points) for name, (_, points) in RUNS.items())]
)
def test_score(results, case, points):
    result = results[case]
    assert (result.points, result.needs_instructor) == (points, False), result
    [written] = [question for question in result.questions if question.name == "why"]
    assert written.status is Status.UNMARKED
    assert WHY in written.answer


@pytest.mark.parametrize("case", UNCLEAR)
def test_unclear_submission_is_held_with_its_cause(results, case):
    assert {(question.status, question.points) for question in results[case].questions} == {(Status.HELD, None)}
    assert UNCLEAR[case][1] in results[case].problem


def test_a_late_answer_does_not_delay_tests_of_a_reused_variable(tmp_path):
    master = [
        *question("f", "def f():\n    return 1", "assert f() == 1"),
        *question("a", "x = 2", "assert x == 2"),
        *question("b", "x = 3", "assert x == 3"),
    ]
    assignment = nbgrader_assignment(tmp_path, {"ps1.ipynb": master})
    copy = Copy(assignment, answered=False).set("a", "x = 2").set("b", "x = 3").add("test_b", master[1]["source"])
    with Grader(assignment, jobs=1) as grader:
        assert grader.grade(copy.files()).points == 3
