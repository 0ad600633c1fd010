"""A small course, and synthetic students' answers to it."""

from contextlib import contextmanager

from autograder.course import load_assignment
from autograder.grading.base_grader import BaseGrader
from autograder.grading.grader import Grader
from tests.nbgrader import build

TESTS = """
import pytest

@pytest.mark.question("double")
@pytest.mark.points(4)
@pytest.mark.parametrize("x", [2, 5])
def test_double(student, x):
    assert student.double(x) == 2 * x
"""
RIGHT, HALF, WRONG = (f"def double(x):\n    return {value}" for value in ("2 * x", "x * x", "0"))


def notebook(code, essay="YOUR ANSWER HERE"):
    return build.notebook([build.answer(code, "double"), build.text("Why?"), build.manual(essay, "essay", 2)])


def write_course(root):
    files = {
        "assignments/lab/assignment.toml": 'title = "Doubling"\ntime_limit = 1',
        "assignments/lab/lab.ipynb": notebook("def double(x):\n    raise NotImplementedError"),
        "solutions/lab/reference.py": RIGHT,
        "solutions/lab/test_lab.py": TESTS,
        "solutions/lab/rubric.toml": '[essay]\nanswer = "Because"\nrubric = [{text = "Says why", points = 2}]',
    }
    for name, text in files.items():
        write(root / name, text)
    return root


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def hand_in(root, **answers):
    for student, code in answers.items():
        write(root / "submitted" / student / "lab" / "lab.ipynb", notebook(code))


class Lender:
    """In place of the class, it lends one real, warm Grader to many runs, and notes what each asks of it."""

    def __init__(self, grader):
        self.grader, self.started = grader, []

    def __call__(self, assignment, jobs=None, **options):
        lender = self

        class Borrowed(BaseGrader):
            outline = property(lambda self: self.start() and lender.grader.outline)

            def _start(self):
                lender.started.append({"time_limits": self.time_limits})

            def _stop(self):
                pass

            def _threads_needed(self):
                return 2

            def grade(self, files):
                return lender.grader.grade(files)

            def cross_check(self, files):
                return lender.grader.cross_check(files)

        return Borrowed(assignment, **options)


@contextmanager
def warm_grader(root):
    with Grader(load_assignment(write_course(root), "lab"), jobs=1) as grader:
        yield grader
