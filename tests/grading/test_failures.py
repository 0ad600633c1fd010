"""The kind of each failure, the case behind it, the reason for partial credit, and hints for near matches."""

import numpy as np
import pandas as pd
import pytest

from autograder.examiner.differences import difference
from autograder.reports.feedback_view import check_rows
from autograder.results import CheckOutline, CheckResult, Failure, FailureKind, Status, dump
from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook, script, write

MATRIX = np.array([[1.5, 2.0], [3.0, 7.25]])
FRAME = pd.DataFrame({"a": [1, 2, 4], "b": ["x", "y", "z"]})


@pytest.mark.parametrize(
    ("actual", "expected", "kind"),
    [
        ([1, 2.0], np.array([1.0, 2 + 1e-9]), None),
        (float("nan"), float("nan"), None),
        (None, 3, "none"),
        ((1.5, None), (1.5, "a"), "none"),
        ("3", 3, "type"),
        ({1, 2}, [1, 2], "type"),
        ([[1], [2]], [1, 2], "shape"),
        ([1, 2], [1, 2, 3], "too_short"),
        (["a", "b"], ["a"], "too_long"),
        ({"a": 1}, {"b": 1}, "keys"),
        ([np.inf, 1], [2.0, 1], "not_finite"),
        (0.33371, 1 / 3, "close"),
        (0.33, 1 / 3, "rounded"),
        (2, 2.5, "rounded"),
        (-MATRIX, MATRIX, "sign"),
        (MATRIX * 0.3, MATRIX, "scale"),
        (37.0, 0.37, "scale"),
        (MATRIX + 0.7, MATRIX, "offset"),
        (4, 5, "off_by_one"),
        (["b", "a"], ["a", "b"], "order"),
        (FRAME[::-1], FRAME, "order"),
        (MATRIX.T, MATRIX, "transposed"),
        ([[1, 2, 3]], [[1], [2], [3]], "transposed"),
        ("hello world", "Hello, world!", "spelling"),
        ("-1.5", "15", "value"),
        ([1, 2, 3, 4, 9], [1, 2, 3, 4, 5], "some_values"),
        (FRAME.assign(a=[2, 4, 8]), FRAME, "scale"),
        (7, 3, "value"),
        ([1, -1, -1], [1, 1, -1], "value"),
        (True, False, "value"),
    ],
)
def test_the_kind_of_a_difference(actual, expected, kind):
    assert difference(actual, expected) == kind


STYLES = [
    "assert_same(f([1.5, 918273.0]), [3.0, 1836546.0])",
    "assert f([1.5, 918273.0]) == [3.0, 1836546.0]",
    "assert [3.0, 1836546.0] == f([1.5, 918273.0])",
    "assert f([1.5, 918273.0]) == pytest.approx([3.0, 1836546.0])",
    "assert np.allclose(f([1.5, 918273.0]), [3.0, 1836546.0])",
    "np.testing.assert_allclose(f([1.5, 918273.0]), [3.0, 1836546.0])",
    "unittest.TestCase().assertEqual([3.0, 1836546.0], f([1.5, 918273.0]))",
    "assert all(abs(a - b) < 1e-9 for a, b in zip(f([1.5, 918273.0]), [3.0, 1836546.0]))",
]
IMPORTS = "import unittest, numpy as np, pytest\nfrom autograder.testing import assert_same\n"
RIGHT = "def f(xs):\n    return [2 * x for x in xs]\n"
SLIPS = {
    "return [-2 * x for x in xs]": "sign",
    "return [2 * x for x in xs][::-1]": "order",
    "print(xs)": "none",
    "raise type('E' + str(int(xs[1])), (KeyError,), {})(xs)": "raised",
}


def pytest_course(folder):
    tests = "".join(f"def test_{n}(student):\n    f = student.f\n    {style}\n" for n, style in enumerate(STYLES))
    return native_course(folder, [answer("f")], RIGHT, f"{IMPORTS}pytestmark = pytest.mark.question('f')\n{tests}")


def nbgrader_course(folder, tests=STYLES, points=1):
    solved = "def f(xs):\n    ### BEGIN SOLUTION\n    return [2 * x for x in xs]\n    ### END SOLUTION"
    hidden = (f"### BEGIN HIDDEN TESTS\n{IMPORTS}{test}\n### END HIDDEN TESTS" for test in tests)
    cells = [cell(test, grade=True, grade_id=f"t{n}", points=points) for n, test in enumerate(hidden)]
    write(folder, {f"source/{NAME}/{NAME}.ipynb": notebook(answer("f", solved), *cells)})
    return folder


def program_course(folder):
    tests = "".join(f"def test_{n}():\n    {style}\n" for n, style in enumerate(STYLES))
    doctests = f"def load_tests(_, tests, __):\n    return doctest.DocTestSuite({NAME})\n"
    stub = 'def f(xs):\n    """\n    >>> f([1.5, 918273.0])\n    [3.0, 1836546.0]\n    """\n'
    files = {
        f"assignments/{NAME}/assignment.toml": "",
        f"assignments/{NAME}/{NAME}.py": stub,
        f"solutions/{NAME}/{NAME}.py": RIGHT,
        f"solutions/{NAME}/test_f.py": f"{IMPORTS}import doctest, {NAME}\nfrom {NAME} import f\n{tests}{doctests}",
    }
    write(folder, files)
    return folder


def checks_of(result):
    assert not result.problem
    return [check for question in result.questions for check in question.checks]


@pytest.mark.parametrize("course", [pytest_course, nbgrader_course, program_course])
def test_a_failure_has_the_same_kind_however_the_test_is_written(course, tmp_path):
    with grader_for(course(tmp_path)) as grader:
        for body, kind in SLIPS.items():
            checks = checks_of(grader.grade(script(f"def f(xs):\n    {body}\n")))
            assert len(checks) >= len(STYLES)
            assert [check.failure and check.failure.kind for check in checks] == [kind] * len(checks)
            assert b"918273" not in dump([(check.failure, check.remark, check.wrong_entries) for check in checks])
            for check in checks:
                assert (check.example.call, check.example.expected) == ("f([1.5, 918273.0])", "[3.0, 1836550.0]")
        assert {check.failure.explanation for check in checks} == {"Your code raised `KeyError`."}
        assert STYLES[1] in checks[1].traceback and body in checks[1].traceback


def test_a_changed_argument_a_missing_error_and_the_reason_for_partial_credit(tmp_path):
    tests = [
        "xs = [2, 1]\nf(xs)\nassert xs == [2, 1]",
        "assert f([4]) == [8] and f([]) == []",
        "with pytest.raises(TypeError):\n    f(None)",
        "score, word = 2, 'banana'\nif f([]) != []:\n    score -= 1\n    print('An empty list costs 1 point.')\n"
        "    print('expected', word)\n    print('It fails on banana.')\n    print('f([41]) is wrong')\nscore",
    ]
    slip = "def f(xs):\n    print('all is well')\n    if xs:\n        xs.sort()\n        return [2 * x for x in xs]"
    with grader_for(nbgrader_course(tmp_path, tests, points=2)) as grader:
        changed, empty, silent, partial = checks_of(grader.grade(script(slip)))
    assert (changed.failure.kind, silent.failure.kind) == ("changed_argument", "did_not_raise")
    assert (empty.failure.kind, empty.failure.at_an_edge, changed.failure.at_an_edge) == ("none", True, False)
    assert (partial.points, partial.remark) == (1, "An empty list costs 1 point.")
    assert (partial.failure.kind, partial.example.call, partial.traceback) == ("none", "f([])", "")
    assert "expected banana" in partial.message and "all is well" not in partial.message


def test_a_row_explains_a_time_out_and_leaves_out_a_chance_kind_and_an_empty_case():
    def reasons(*results):
        checks = [
            CheckResult(str(n), status, 0, failure=kind and Failure(kind)) for n, (status, kind) in enumerate(results)
        ]
        (row,) = check_rows(checks, {each.id: CheckOutline(each.id, "It works.", 1) for each in checks}, reveal=True)
        assert row.revealed == []
        return " ".join(row.reasons)

    off_by_one, wrong = (Status.FAILED, FailureKind.OFF_BY_ONE), (Status.FAILED, FailureKind.VALUE)
    assert reasons(off_by_one) == "Your result is off by one."
    assert reasons(off_by_one, wrong) == "Your result has the wrong value."
    assert "did not finish" in reasons((Status.TIMEOUT, None))


def test_a_hint_survives_small_differences_and_is_not_given_for_another_slip(tmp_path):
    mean = "def mean(xs):\n    return sum(xs) / len(xs)\n"
    spread = "def spread(xs):\n    return sum((x - mean(xs)) ** 2 for x in xs) / ({}), {}\n"
    first, last = "xs.index(max(xs))", "len(xs) - 1 - xs[::-1].index(max(xs))"
    tests = """
        import pytest

        @pytest.mark.question("mean")
        def test_mean(student):
            assert student.mean([1, 2]) == 1.5

        @pytest.mark.question("spread")
        @pytest.mark.parametrize("xs", [[1, 7, 7, 2.2], [0.3, 0.1, 0.9], [5, 5, 1.1]])
        def test_spread(student, reference, xs):
            variance, place = student.spread(xs)
            assert xs[place] == max(xs) and variance == pytest.approx(reference.spread(xs)[0])
    """
    files = {f"solutions/{NAME}/mistakes/n.py": '"""Divide by n - 1."""\n' + spread.format("len(xs)", first)}
    cells, reference = [answer("mean"), answer("spread")], mean + spread.format("len(xs) - 1", first)
    answers = {
        mean + spread.format("len(xs)", last): "Divide by n - 1.",
        mean + spread.format("len(xs) + 1e-3", first): "Divide by n - 1.",
        mean.replace("len(xs)", "9") + spread.format("len(xs)", first): "Divide by n - 1.",
        mean + spread.format("len(xs) + 1", first): "",
        mean + spread.format("1", first): "",
    }
    with grader_for(native_course(tmp_path, cells, reference, tests, files=files)) as grader:
        assert [grader.grade(script(code)).questions[1].hint for code in answers] == list(answers.values())


@pytest.mark.parametrize("link", ["(i, node)", "[node]", "[str(i), node]", "{'next': node}", "[{'next': node}]"])
def test_explaining_a_deeply_nested_wrong_answer_leaves_its_verdict_alone(link, tmp_path):
    chain = "def f(n):\n    node = 0\n    for i in range({}):\n        node = LINK\n    return node\n"
    right, wrong = (chain.format(count).replace("LINK", link) for count in ("n", "n + 1"))
    tests = f"{IMPORTS}@pytest.mark.question('f')\ndef test_f(student, reference):\n"
    tests += "    assert student.f(70) == reference.f(70)\n"
    with grader_for(native_course(tmp_path, [answer("f")], right, tests)) as grader:
        statuses = [check.status for code in (right, wrong) for check in checks_of(grader.grade(script(code)))]
    assert statuses == [Status.PASSED, Status.FAILED]
