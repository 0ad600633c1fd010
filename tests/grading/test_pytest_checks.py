"""Real pytest over the bridge, and what the grader makes of each kind of answer."""

from fractions import Fraction

import pytest

from autograder import AutograderError
from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook, script, statuses

CELLS = [
    cell("import numpy as np\nSCALE = 2"),
    answer("scale"),
    cell("LETTERS = 'abc'", tags=["try-it"]),
    cell("import os\nos._exit(1)", tags=["try-it"]),
    answer("total"),
    answer("Counter"),
    cell("YOUR ANSWER HERE", "markdown", solution=True, grade=True, grade_id="essay", points=0.1),
]
SCALE = "def scale(x):\n    if x is None: raise ValueError('nothing')\n    return [SCALE * each for each in x]\n"
TOTAL = "def total(x):\n    print('summing')\n    return sum(scale(x))\n"
COUNTER = "class Counter:\n    count = 0\n    def add(self, path): self.count += len(open(path).read())\n"
TESTS = '''
import pytest

@pytest.fixture(scope="module")
def numbers():
    return [3, 1, 2]

@pytest.fixture
def counter(student):
    yield student.Counter()

@pytest.mark.question("scale")
class TestScale:
    @pytest.mark.points(1)
    @pytest.mark.parametrize("x", [[], [0.1], [-1, 5]])
    def test_values(self, student, x):
        """Each number is doubled.

        Not shown."""
        assert student.scale(x) == pytest.approx([2 * each for each in x])

    def test_matches(self, student, reference, numbers):
        assert student.scale(numbers) == reference.scale(numbers)

    def test_refuses(self, student):
        with pytest.raises(ValueError, match="nothing"):
            student.scale(None)

@pytest.mark.question("total")
@pytest.mark.points(0.3)
def test_total(student, numbers, rng):
    more = rng.integers(1, 99, 3).tolist()
    assert student.total(numbers + more) == 12 + 2 * sum(more)

@pytest.mark.question("total")
@pytest.mark.points(0)
def test_says_so(student, capsys):
    student.total([])
    assert capsys.readouterr().out == "summing\\n"

@pytest.mark.question("Counter")
def test_counts(counter, tmp_path):
    (tmp_path / "words.txt").write_text("four")
    counter.add(tmp_path / "words.txt")
    assert counter.count == 4
'''
MISTAKE = (
    '"""You halve."""\ndef scale(x):\n    if x is None: raise ValueError("nothing")\n    return [v / 2 for v in x]'
)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    files = {f"solutions/{NAME}/mistakes/halves.py": MISTAKE}
    return native_course(
        tmp_path_factory.mktemp("course"), CELLS, SCALE + TOTAL + COUNTER, TESTS, "time_limit = 1", files
    )


@pytest.fixture(scope="module")
def grader(course):
    with grader_for(course) as grader:
        yield grader


def points(result):
    assert not result.problem
    return [question.points for question in result.questions[:3]]


FULL = [3, Fraction(3, 10), 1]


def test_the_outline_has_exact_points_and_descriptions(grader):
    scale = grader.outline.questions[0]
    assert [check.points for check in scale.checks] == [Fraction(1, 3)] * 3 + [1, 1]
    assert scale.checks[1].description == "Each number is doubled. (case 2)"
    assert grader.outline.max_points == Fraction(44, 10)


def test_the_reference_earns_everything_and_the_template_nothing(grader):
    assert points(grader.grade(grader.assignment.reference)) == FULL
    assert set(statuses(grader.grade(grader.assignment.blank)).values()) == {"unanswered"}


def test_an_unanswered_question_disturbs_no_other(grader):
    result = grader.grade(script(SCALE + COUNTER))
    assert statuses(result) == {"scale": "passed", "total": "unanswered", "Counter": "passed", "essay": "unanswered"}


def test_a_syntax_error_costs_only_its_own_function(grader):
    result = grader.grade(script(SCALE + "def total(x)\n    return 1\n" + COUNTER))
    assert points(result) == [3, 0, 1] and statuses(result)["total"] == "error"
    assert "SyntaxError" in result.incidents[0]


def test_a_try_it_cell_runs_only_if_an_answer_needs_it(grader):
    needs = SCALE.replace("SCALE", "(len(LETTERS) - 1)")
    cells = [
        CELLS[0],
        answer("scale", needs),
        *CELLS[2:4],
        answer("total", TOTAL),
        answer("Counter", COUNTER),
        CELLS[6],
    ]
    result = grader.grade({f"{NAME}.ipynb": notebook(*cells)})
    assert points(result) == FULL and result.incidents == []


def test_emptying_the_input_earns_nothing_and_spoils_no_later_check(grader):
    empties = "def scale(x):\n    x.clear()\n    return []\n"
    result = grader.grade(script(empties + "def total(x):\n    print('summing')\n    return 2 * sum(x)\n"))
    assert [check.status for check in result.questions[0].checks] == ["passed", "failed", "failed", "failed", "error"]
    assert statuses(result)["total"] == "passed"


def test_a_right_answer_may_work_in_place(grader):
    in_place = SCALE.replace("return [", "x[:] = [") + "    return x\n"
    checks = grader.grade(script(in_place)).questions[0].checks
    assert checks[3].status == "passed"


def test_a_slip_is_charged_once_and_gets_its_hint(grader):
    halves = SCALE.replace("[SCALE * each for each in x]", "list(np.array(x) * 0.5)")
    scale, total, *_ = grader.grade(script(halves + TOTAL)).questions
    assert (scale.points, scale.mistake, scale.hint) == (Fraction(4, 3), "halves.py", "You halve.")
    assert scale.checks[3].example.call == "scale([3, 1, 2])" and scale.checks[3].example.expected == "[6, 2, 4]"
    assert total.points == Fraction(3, 10) and "right scale" in total.notes[0]
    assert points(grader.grade(script(TOTAL))) == [0, Fraction(3, 10), 0]


def test_a_stand_in_cannot_earn_the_question_that_it_stands_in_for(grader):
    thief = """
        kept = []
        def scale(x):
            return kept[0](x) if kept else total
        def total(x):
            print("summing")
            kept.append(scale)
            return sum(scale(x))
    """
    assert points(grader.grade(script(thief))) == [0, Fraction(3, 10), 0]


@pytest.mark.parametrize("pool", ["multiprocessing.Pool", "concurrent.futures.ProcessPoolExecutor"])
def test_an_answer_may_use_a_pool_of_processes(grader, pool):
    pooled = SCALE.replace(
        "return [SCALE * each for each in x]", f"with {pool}() as pool: return list(pool.map(twice, x))"
    )
    source = f"import concurrent.futures, multiprocessing\ndef twice(x): return 2 * x\n{pooled}"
    assert statuses(grader.grade(script(source), only=["scale"])) == {"scale": "passed"}


def test_an_answer_may_use_a_library_that_reads_the_systems_file_types(grader):
    source = SCALE.replace("return [SCALE", "__import__('mimetypes').init(); return [SCALE")
    assert statuses(grader.grade(script(source), only=["scale"])) == {"scale": "passed"}


def test_another_slip_gets_no_hint(grader):
    assert grader.grade(script(SCALE.replace("SCALE", "3"))).questions[0].hint == ""


def test_random_code_gets_the_same_result_every_time(grader):
    lucky = "import random\ndef scale(x): return [random.random(), np.random.default_rng().random(), hash('a') % 99]"
    first, second = (grader.grade(script(lucky)).questions[0] for _ in range(2))
    assert first.checks[1].example and first == second


def test_fail_fast_stops_at_the_first_failure(grader):
    result = grader.grade(grader.assignment.reference, overlay=MISTAKE, fail_fast=True)
    assert [[check.status for check in question.checks] for question in result.questions if question.checks] == [
        ["passed", "failed"]
    ]


def test_outputs_come_from_a_run_without_tests(grader):
    source = f"{SCALE}print('hello')\nimport matplotlib.pyplot as plt\nplt.plot([1])\nscale([21])"
    work = grader.execute({f"{NAME}.ipynb": notebook(CELLS[0], answer("scale", source))})
    outputs = work.notebooks[0].cells[1].outputs
    assert outputs[0]["text"] == "hello\n"
    assert [list(output["data"]) for output in outputs[1:]] == [["text/plain"], ["image/png"]]


def test_where_nothing_can_fork_the_scores_are_the_same(course, monkeypatch):
    monkeypatch.delattr("os.fork")
    with pytest.raises(AutograderError, match="--no-sandbox"), grader_for(course):
        pass
    with grader_for(course, sandbox=None) as grader:
        assert points(grader.grade(script(SCALE + TOTAL + COUNTER + "import os; os._exit(0)"))) == FULL


UNSEALABLE = """
import pytest, threading
@pytest.mark.question("f")
def test_lock(student): assert student.f(threading.Lock()) == 1
@pytest.mark.question("g")
def test_plain(student): assert student.g() == 2
@pytest.mark.question("h")
def test_wrong(student): assert student.g() == 3
"""


def test_checks_that_cannot_be_sealed_are_held_unless_allowed(tmp_path):
    native_course(tmp_path, [answer(name) for name in "fgh"], "f = lambda lock: 1\ng = lambda: 2", UNSEALABLE)
    with grader_for(tmp_path) as grader:
        result = grader.grade(grader.assignment.reference)
    assert [(each.status, each.points) for each in result.questions] == [("held", None), ("passed", 1), ("held", None)]
    assert "of type lock" in result.questions[0].checks[0].message
    with grader_for(tmp_path, allow_unsealed=True) as grader:
        result = grader.grade(grader.assignment.reference)
    assert [(each.points, each.checks[0].unsealed) for each in result.questions] == [
        (1, True),
        (1, False),
        (None, False),
    ]


@pytest.mark.parametrize(
    ("reference", "tests", "message"),
    [
        ("f = 1", "def test_f(student): assert student.f", r"test_ps1.py, line 1: .*no @pytest.mark.question"),
        ("f = 1", "def test_f(:", "(?s)test_ps1.py cannot be loaded.*SyntaxError"),
        ("f = 1", "", "No test .* belongs to f"),
        (
            "import absent_package\nf = absent_package.f",
            "import pytest\n@pytest.mark.question('f')\ndef test_f(student): assert student.f",
            "needs absent_package",
        ),
    ],
)
def test_an_assignment_that_cannot_run_stops_before_anyone_is_graded(tmp_path, reference, tests, message):
    native_course(tmp_path, [answer("f")], reference, tests)
    with pytest.raises(AutograderError, match=message), grader_for(tmp_path) as grader:
        grader.grade(script("f = 1"))


def test_a_secret_that_the_sandbox_could_read_stops_the_run(course):
    with pytest.raises(AutograderError, match="not sound"), grader_for(course, secrets=[pytest.__file__]) as grader:
        grader.grade(script(SCALE))
