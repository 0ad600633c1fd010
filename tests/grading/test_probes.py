"""Probes, and the checks whose verdict rests on what the code did to the test's own things. Both formats."""

import pytest

from autograder.course import load_assignment
from autograder.grading.grader import Grader
from tests.grading.courses import answer, grader_for, native_course, script, statuses
from tests.nbgrader import build

TESTS = """
import decimal, time, tracemalloc
import numpy as np, pytest
from autograder.testing import probe

EXPECTED = 7

@probe
def peak(function, *arguments):
    tracemalloc.start()
    function(*arguments)
    return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

@probe
def peak_of_total(student, count):
    class Count(int): pass
    return peak(student.total, Count(count))[0]

@probe
def careless(student):
    return student.seven() == EXPECTED

@pytest.mark.question("total")
def test_memory(student): assert peak_of_total(student, 99_999) < 99_999

@pytest.mark.question("seven")
def test_careless(student): assert careless(student)

@pytest.mark.question("quick")
def test_meter(student):
    from time import process_time as clock
    started = clock()
    student.quick()
    assert clock() - started < 99

@pytest.mark.question("ordered")
def test_ordered(student):
    numbers = [3, 1, 2]
    assert student.ordered(numbers) == sorted(numbers)

@pytest.mark.question("third")
def test_third(student): assert student.third() == decimal.Decimal(1) / 3

@pytest.mark.question("twice")
def test_twice(student):
    for _ in range(3):
        x = np.random.rand()
        assert student.twice(x) == 2 * x

@pytest.mark.question("twice")
def test_no_helper_module(student):
    assert "fractions" not in [getattr(value, "__name__", "") for value in vars(student).values()]

@pytest.mark.question("formula")
def test_formula(student):
    x, want = 3, 9
    assert eval(student.formula()) == want and eval(student.formula(), {"x": 4}) == 16

@pytest.mark.question("ticket")
def test_ticket(student, reference):
    assert [student.ticket() for _ in range(3)] == [reference.ticket() for _ in range(3)]
    assert student.ticket() == reference.issued + 1
"""
REFERENCE = """
import decimal
def total(count): return sum(range(count))
def seven(): return 7
def quick(): pass
def ordered(numbers): return sorted(numbers)
def third(): return decimal.Decimal(1) / 3
def twice(x): return 2 * x
def formula(): return "x * x"
issued = 0
def ticket():
    global issued
    issued += 1 + 0 * sum(range(99_999))
    return issued
"""
NAMES = ["total", "seven", "quick", "ordered", "third", "twice", "ticket", "formula"]


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with grader_for(
        native_course(tmp_path_factory.mktemp("course"), [*map(answer, NAMES)], REFERENCE, TESTS)
    ) as grader:
        yield grader


def status(grader, name, source):
    return statuses(grader.grade(script(f"{REFERENCE}\n{source}"), only=[name]))[name]


def test_a_probe_measures_the_students_process(grader):
    assert status(grader, "total", "") == "passed"
    assert status(grader, "total", "def total(count): return sum(list(range(count)))") == "failed"


def test_a_probe_takes_none_of_the_tests_data_along(grader):
    assert "uses EXPECTED" in grader.outline.questions[1].checks[0].unsealable


def test_a_meter_outside_a_probe_is_held_however_it_is_spelt(grader):
    assert "process_time" in grader.outline.questions[2].checks[0].unsealable


def test_code_that_changes_its_argument_and_keeps_state_meets_each_call_once(grader):
    once = "calls = []\ndef ordered(x):\n    calls.append(x.sort())\n    return x[:] * (len(calls) == 1)"
    assert status(grader, "ordered", once) == "passed"
    assert status(grader, "ordered", "def ordered(x): return x.clear() or []") == "failed"


def test_bending_an_expected_value_by_a_setting_earns_nothing(grader):
    bends = "def third():\n    decimal.getcontext().prec = 1\n    return decimal.Decimal('0.3')"
    assert status(grader, "third", bends) == "held"
    steers = """
import numpy as np
def twice(x, first=[1]):
    np.random.set_state(("MT19937", np.zeros(624, "u4"), 0))
    return 2 * x * first.pop() if first else 0.0
"""
    assert status(grader, "twice", steers) == "held"
    assert status(grader, "twice", "import numpy as np\ndef twice(x): return 2 * x + 0 * np.random.rand()") == "passed"


def test_a_test_can_look_through_the_students_names(grader):
    assert status(grader, "twice", "import fractions") == "failed"


def test_a_students_text_is_evaluated_on_their_side(grader):
    assert status(grader, "formula", "def formula(): return 'x ** 2'") == "passed"
    assert status(grader, "formula", "def formula(): return 'want if x == 3 else 16'") == "error"


def test_a_reference_that_keeps_state_is_really_called(grader):
    assert status(grader, "ticket", "") == "passed"


def test_a_probe_in_a_test_cell_sees_the_notebooks_names(tmp_path):
    test = """
        from autograder.testing import probe
        @probe
        def worst(x):
            from sklearn.model_selection import cross_val_score
            return cross_val_score(make(), x, 2 * x.ravel(), cv=3).min()
        assert worst(np.arange(12.0).reshape(-1, 1)) > 0.99
    """

    def cells(alpha):
        model = build.answer(f"from sklearn.linear_model import Ridge\ndef make(): return Ridge({alpha})", "make")
        return [build.given("import numpy as np", "imports"), model, build.graded(build.hidden(test), "fits")]

    with Grader(load_assignment(build.write_course(tmp_path, {"source/ps/a.ipynb": cells(0)}), "ps"), jobs=1) as grader:
        results = [grader.grade({"a.ipynb": build.notebook(cells(alpha)).encode()}) for alpha in (0.001, 1000)]
    assert [statuses(result)["fits"] for result in results] == ["passed", "failed"]
