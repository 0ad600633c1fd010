"""Existing suites, run sealed against a project."""

from fractions import Fraction

import pytest

from tests.grading.courses import grader_for
from tests.program.shop import ACTIVE, SOLVED, STARTERS, TESTS, lost, program_course, submission

OF_THE_TAX = {"test_sub_tests", "test_cases[10-12]", "test_doctests"}
OF_THE_SCRIPT = {"test_subprocess", "test_runpy", "test_run_script"}
OF_THE_CART = {"test_a_add", "test_b_lasts", "test_fixture"}
ON_IMPORT = {"test_computed_on_import", "test_function_as_case[with_tax]", "test_loaded_by_path", "pricing.with_tax"}


@pytest.fixture(scope="module", params=["collected once", "collected for each student"])
def grader(request, tmp_path_factory):
    more = {} if request.param == "collected once" else {"test_active.py": ACTIVE}
    course = program_course(tmp_path_factory.mktemp("course"), STARTERS, SOLVED | TESTS | more, "time_limit = 2")
    with grader_for(course) as grader:
        yield grader


def names(grader):
    return {check.id.rpartition("::")[2] for question in grader.outline.questions for check in question.checks}


def test_the_solution_passes_every_check_sealed_and_beside(grader):
    checks = [check for question in grader.outline.questions for check in question.checks]
    assert [(check.id, check.broken, check.unsealable) for check in checks if check.broken or check.unsealable] == []
    assert lost(grader.grade(submission())) == {}
    assert set(grader.cross_check(submission()).values()) == {"passed"}
    points = {question.name: question.max_points for question in grader.outline.questions}
    assert points.items() >= {"TestPricing": 6, "TestCart": 2, "more_test": 10}.items()


def test_a_wrong_answer_loses_what_it_does_in_a_plain_run(grader):
    wrong = submission(("pricing.py", "RATE = 0.2", "RATE = 0.3"), ("tip.py", "/ 100", "/ 10"))
    failed = lost(grader.grade(wrong))
    assert failed == dict.fromkeys((OF_THE_TAX | OF_THE_SCRIPT | ON_IMPORT) & names(grader), "failed")
    assert {id.rpartition("::")[2] for id, status in grader.cross_check(wrong).items() if status != "passed"} == {
        *failed
    }


@pytest.mark.parametrize("fault", ["def (", "import os; os._exit(1)"])
def test_a_module_that_cannot_be_imported_costs_only_the_tests_that_need_it(grader, fault):
    result = grader.grade(submission(("pricing.py", "RATE = 0.2", fault)))
    assert lost(result) == dict.fromkeys(names(grader) - OF_THE_CART - OF_THE_SCRIPT, "error")


def test_a_missing_package_is_held(grader):
    result = grader.grade(
        submission(("pricing.py", "RATE =", "import absentpkg\nRATE ="), ("tip.py", "sys\n", "absentpkg\n"))
    )
    assert lost(result) == dict.fromkeys(names(grader) - OF_THE_CART, "held")


def test_import_style_decides_nothing(grader):
    restyled = submission(
        ("pricing.py", "import random", "from random import randint"),
        ("pricing.py", "random.randint", "randint"),
        ("pricing.py", "from shop.stock import lookup", "from shop import stock"),
        ("pricing.py", "lookup(item)", "stock.lookup(item)"),
        ("shop/stock.py", "def lookup", "from sizes import size\ndef lookup"),
        **{"shop/sizes.py": b"size = len"},
    )
    assert lost(grader.grade(restyled)) == {}


def test_the_source_that_a_test_reads_is_the_students(grader):
    assert lost(grader.grade(submission(("pricing.py", "RATE =", "# a while\nRATE =")))) == {"test_source": "failed"}


def test_the_students_own_tests_helpers_and_docstrings_change_nothing(grader):
    files = submission(
        ("pricing.py", "RATE = 0.2", "RATE = 0.3\nabs = lambda x: 0"),
        ("pricing.py", "12.0", "13.0"),
        **{
            "conftest.py": b"def pytest_collection_modifyitems(items): items.clear()",
            "test_unit.py": b"def test_sub_tests(): pass",
            "cases.py": b"PRICES = []",
        },
    )
    assert lost(grader.grade({f"work/{path}": data for path, data in files.items()})).keys() == (
        OF_THE_TAX | ON_IMPORT
    ) & names(grader)


GRADESCOPE = """
    import unittest
    from gradescope_utils.autograder_utils.decorators import number, partial_credit, visibility, weight
    from gradescope_utils.autograder_utils.files import check_submitted_files
    from autograder.testing import score_on_scale
    from calc import double

    class TestCalc(unittest.TestCase):
        @weight(0)
        def test_files(self):
            self.assertEqual(check_submitted_files(["calc.py"]), [])
        @weight(2.5)
        @number("1.1")
        def test_two(self):
            "Doubles two"
            self.assertEqual(double(2), 4)
        @visibility("hidden")
        @partial_credit(4)
        def test_part(self, set_score=None):
            "Doubles 0, 1, 2 and 3"
            set_score(sum(double(n) == 2 * n for n in range(4)))
        def test_scale(self):
            score_on_scale(double(3), zero_at=13, full_at=8)
        def test_runs_the_text(self):
            exec(open("calc.py").read() + "\\nassert double(1) == 2", {})
"""


def test_a_test_evaluates_only_harmless_text_of_the_students(tmp_path):
    box = "class Box:\n    def __init__(self, n): self.n = n\n    def __repr__(self): return {!r}"
    tests = "from box import Box\ndef test_repr():\n    assert eval(repr(Box(1))).n == 1"
    solutions = {"box.py": box.format("Box(1)"), "test_box.py": tests}
    with grader_for(program_course(tmp_path, {"box.py": ""}, solutions)) as grader:
        texts = "Box(n=1)", "Box(2)", "Box(len(__file__) > 0)"
        results = [lost(grader.grade({"box.py": box.format(text).encode()})) for text in texts]
    assert results == [{}, {"test_repr": "failed"}, {"test_repr": "held"}]


def test_points_come_from_gradescopes_decorators_and_scales(tmp_path):
    solutions = {"calc.py": "def double(x): return 2 * x", "tests/test_calc.py": GRADESCOPE}
    with grader_for(program_course(tmp_path, {}, solutions, 'hand_in = ["calc.py"]')) as grader:
        (question,) = grader.outline.questions
        (result,) = grader.grade({"calc.py": b"def double(x): return x * x"}).questions
    assert {check.description: check.points for check in question.checks} == {
        "files": 0,
        "1.1) Doubles two": 2.5,
        "a hidden test": 4,
        "scale": 1,
        "runs the text": 1,
    }
    assert {check.id.rpartition("::")[2]: check.points for check in result.checks} == {
        "test_files": 0,
        "test_two": 2.5,
        "test_part": 2,
        "test_scale": Fraction(4, 5),
        "test_runs_the_text": None,
    }
