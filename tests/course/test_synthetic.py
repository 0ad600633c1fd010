import ast
import json

import pytest

from autograder.course import assignment_names, load_assignment
from autograder.grading.grader import Grader
from autograder.intake import find_submissions
from autograder.results import Status
from benchmarks.synthetic import BLANK, Author, submissions, write_class
from tests.course.references import COURSE


@pytest.fixture(scope="module")
def metrics():
    return load_assignment(COURSE, "metrics")


@pytest.mark.parametrize("name", assignment_names(COURSE))
def test_each_known_answer_defines_its_own_question_and_no_other(name):
    author = Author(load_assignment(COURSE, name))
    for question in author.names:
        for source in author.known[question].values():
            defined = {getattr(statement, "name", None) for statement in ast.parse(source).body}
            assert defined & set(author.names) == {question}


def test_a_class_is_repeatable_and_its_code_is_distinct(metrics, tmp_path):
    write_class(tmp_path, metrics, 40, seed=1)
    written = [submission.files for submission in find_submissions(tmp_path, "metrics")]
    assert written == [submission.files for submission in submissions(metrics, 40, seed=1)]
    assert written != [submission.files for submission in submissions(metrics, 40, seed=2)]
    assert len({str(json.loads(files["metrics.ipynb"])["cells"]) for files in written}) == 40


def test_students_are_graded_as_their_choices_say(metrics):
    manual = {question.name for question in metrics.questions if question.manual}
    with Grader(metrics, sandbox=None) as grader:
        for submission in submissions(metrics, 15):
            for question in grader.grade(submission.files).questions:
                choice = submission.choices[question.name]
                if choice == BLANK:
                    assert question.status is Status.UNANSWERED
                elif question.name in manual:
                    assert question.status is Status.UNMARKED
                elif choice.startswith("mistakes/"):
                    assert f"mistakes/{question.mistake}" == choice
                else:
                    assert question.status is Status.PASSED
