"""Each pytest feature must tell a right answer from a wrong one, sealed."""

import pytest

from tests.grading.courses import NAME, answer, grader_for, native_course, script

CONFTEST = """
import pytest
@pytest.fixture(params=[1, 2])
def number(request): return request.param
@pytest.fixture
def three(): return 3
"""
TESTS = """
import unittest, warnings
from pathlib import Path
import pytest
from helpers import FOUR

pytestmark = pytest.mark.question("double")

@pytest.fixture
def three(three): return three + 0

@pytest.fixture
def plus_one(request): return request.param + 1

@pytest.fixture(scope="module")
def doubled(student): return student.double(5)

def test_fixture_with_params(student, number): assert student.double(number) == 2 * number
def test_overridden_fixture(student, three): assert student.double(three) == 6
def test_module_fixture_that_uses_the_student(doubled): assert doubled == 10
def test_helper_module(student): assert student.double(FOUR) == 8
def test_hidden_data(student): assert student.double(int((Path(__file__).parent / "seven.txt").read_text())) == 14
def test_request(request): assert request.getfixturevalue("student").double(1) == 2
def test_approx(student): assert {"a": student.double(0.1)} == pytest.approx({"a": 0.2})

@pytest.mark.parametrize("plus_one", [1], indirect=True)
def test_indirect(student, plus_one): assert student.double(plus_one) == 4

@pytest.mark.parametrize("x", [pytest.param(1, marks=pytest.mark.points(5))])
def test_points_of_one_case(student, x): assert student.double(x) == 2

def test_skip_earns_nothing(student):
    if student.double(1) != 2: pytest.skip("wrong")

def test_xfail_earns_nothing(student):
    if student.double(1) != 2: pytest.xfail("wrong")

def test_warns(student):
    with pytest.warns(UserWarning, match="negative"):
        student.double(-1)

def test_warnings_as_errors(student):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        student.double(1)

@pytest.mark.filterwarnings("error")
def test_warnings_marked_as_errors(student): student.double(1)

def test_input(student, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: "4")
    assert student.double(None) == 8

class TestAutouse:
    @pytest.fixture(autouse=True)
    def result(self, student): self.value = student.double(2)
    def test_it(self): assert self.value == 4

class TestSetupMethod:
    def setup_method(self): self.x = 3
    def test_it(self, student): assert student.double(self.x) == 6

class Classic(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def subject(self, student): self.student = student
    def test_it(self): self.assertEqual(self.student.double(2), 4)
    def test_subtests(self):
        for x in (1, 2):
            with self.subTest(x): self.assertEqual(self.student.double(x), 2 * x)
"""
RIGHT = """
import warnings
def double(x):
    x = int(input("x? ")) if x is None else x
    if x < 0: warnings.warn("negative")
    return 2 * x
"""
WRONG = "import warnings\ndef double(x):\n    if x == 1: warnings.warn('one')\n    return 0.5"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    files = {"conftest.py": CONFTEST, "helpers.py": "FOUR = 4", "seven.txt": "7"}
    files = {f"solutions/{NAME}/{name}": text for name, text in files.items()}
    with grader_for(
        native_course(tmp_path_factory.mktemp("course"), [answer("double")], RIGHT, TESTS, "", files)
    ) as it:
        yield it


def test_a_right_answer_passes_every_check(grader):
    (question,) = grader.grade(script(RIGHT)).questions
    assert {check.id: check.message for check in question.checks if check.status != "passed"} == {}
    assert question.points == 23


def test_a_wrong_answer_passes_none(grader):
    (question,) = grader.grade(script(WRONG)).questions
    assert [check.id for check in question.checks if check.points != 0] == []
