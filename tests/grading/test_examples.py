"""Failing examples: small, valid, no hidden test, and never given for a right answer."""

from textwrap import dedent

import numpy as np
import pytest

from autograder.examiner.examples.atoms import PublicText
from autograder.examiner.examples.inputs import Imitator
from autograder.examiner.examples.structure import CaseAction
from autograder.examiner.examples.wording import case_text
from autograder.results import dump
from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook, script, write


def imitations(calls, public=""):
    imitator = Imitator([[CaseAction("call", "f", dict(enumerate(each)))] for each in calls], PublicText(public))
    cases = [case for case in imitator.drafts(150) if imitator.is_valid(case)]
    assert len(set(map(case_text, cases))) > 20
    return cases


def test_made_up_arrays_keep_the_invariants_of_the_tests():
    rng = np.random.default_rng(0)

    def call(n, d, k):
        X = rng.normal(size=(n, d))
        return X, np.arange(n) % k, k, rng.dirichlet(np.ones(k), n), np.cov(X.T), sorted(rng.random(n + 1).tolist())

    for [action] in imitations([call(30, 2, 3), call(41, 5, 2), call(17, 3, 4)]):
        X, labels, k, shares, covariance, cuts = action.arguments.values()
        assert X.size < 100 and set(labels) == set(range(k)) and len(labels) == len(X) > X.shape[1]
        assert shares.shape == (len(X), k) and np.allclose(shares.sum(axis=1), 1) and shares.min() > 0
        assert covariance.shape == (X.shape[1],) * 2 and np.linalg.eigvalsh(covariance).min() > 0
        assert type(cuts) is list and cuts == sorted(cuts) and len(cuts) == len(X) + 1


def test_made_up_texts_and_graphs_keep_their_form_and_quote_nothing_hidden():
    calls = [
        ("GATTACAGATTACA", "local", {"kiwi": ["plum"], "plum": []}, "kiwi", "Zanzibar, 918273", 918273),
        ("CCGTTA", "global", {"fig": ["lime", "date"], "lime": ["date"], "date": []}, "lime", "Quux, 77", 918275),
    ]
    for case in imitations(calls, public='mode is "local" or "global"'):
        dna, mode, graph, start, line, _ = case[0].arguments.values()
        assert set(dna) <= set("ACGT") and mode in ("local", "global") and line.split(", ")[1].isdigit()
        assert {start, *(node for nodes in graph.values() for node in nodes)} <= graph.keys()
        assert not any(secret in case_text(case) for secret in ("GATTACA", "kiwi", "lime", "Zanz", "Quux", "91827"))


RIGHT = {
    "median": "def median(xs):\n    xs = sorted(xs)\n    return (xs[len(xs) // 2] + xs[~(len(xs) // 2)]) / 2\n",
    "best": "def best(xs):\n    return xs.index(max(xs))\n",
    "Stack": dedent("""
        class Stack:
            def __init__(self):
                self._items = []
            def push(self, item):
                self._items.append(item)
            def pop(self):
                return self._items.pop()
    """),
}
RAISES = "import pytest\nwith pytest.raises(IndexError):\n    s.pop()"
TESTS = {
    "median": [
        "assert median([918273, 5, -7]) == 5",
        "assert isinstance(median([3, 8]), int | float)",
        "assert median([9, 1, 918273, 4]) == 6.5 and median([1]) == 1",
    ],
    "best": ["assert best([2, 8, 8]) in (1, 2)", "xs = [3, 918273, 1]\nassert best(xs) == 1 and len(xs) == 3"],
    "Stack": ["s = Stack()\ns.push(918273)\ns.push(4)\nassert s.pop() == 4\ns.pop()\n" + RAISES],
}


def functions(prefix, fixture=""):
    return "".join(
        f"@pytest.mark.question('{name}')\ndef test_{name}_{n}({fixture}):\n    {name} = {prefix}.{name}\n    "
        + test.replace("\n", "\n    ")
        + "\n"
        for name, tests in TESTS.items()
        for n, test in enumerate(tests)
    )


def pytest_course(folder):
    tests = "import pytest\n" + functions("student", "student")
    return native_course(folder, [answer(name) for name in RIGHT], "".join(RIGHT.values()), tests)


def nbgrader_course(folder):
    cells = []
    for name, source in RIGHT.items():
        cells.append(answer(name, f"### BEGIN SOLUTION\n{source}\n### END SOLUTION"))
        hidden = (f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS" for test in TESTS[name])
        cells += [cell(test, grade=True, grade_id=f"{name}_{n}", points=1) for n, test in enumerate(hidden)]
    write(folder, {f"source/{NAME}/{NAME}.ipynb": notebook(*cells)})
    return folder


def program_course(folder):
    files = {
        f"assignments/{NAME}/assignment.toml": "",
        f"assignments/{NAME}/{NAME}.py": "# Write your code here.\n",
        f"solutions/{NAME}/{NAME}.py": "".join(RIGHT.values()),
        f"solutions/{NAME}/test_all.py": f"import pytest, {NAME}\n" + functions(NAME),
    }
    write(folder, files)
    return folder


def examples_for(grader, sources):
    """By the function or class that each is about."""
    files = script("".join(sources.values()))
    if grader.assignment.runner.tests_are_cells:
        files = {f"{NAME}.ipynb": notebook(*(answer(name, source) for name, source in sources.items()))}
    found = grader.counterexamples(files, grader.grade(files).questions)
    assert b"918273" not in dump(found)
    return {question.partition("_")[0]: example for question, (example,) in found.items()}


def run(source, call):
    *statements, last = call.split("\n")
    exec("\n".join([source, *statements]), scope := {})
    return repr(eval(last, scope))


@pytest.mark.parametrize("course", [pytest_course, nbgrader_course, program_course])
def test_a_slip_gets_a_small_example_that_is_no_hidden_test(course, tmp_path):
    slips = {
        "median": "def median(xs):\n    return sorted(xs)[len(xs) // 2]\n",
        # Its ties go the other way, which the tests allow. What they do not allow is that it changes its argument.
        "best": "def best(xs):\n    xs.append(-1)\n    return max(range(len(xs) - 1), key=lambda i: (xs[i], i))\n",
        "Stack": RIGHT["Stack"].replace("_items.pop()", "_items.pop(0)"),
    }
    # It tells all that it has ever been given.
    tattler = "seen = []\ndef median(xs):\n    seen.append(xs)\n    raise KeyError(seen)\n"
    with grader_for(course(tmp_path)) as grader:
        assert examples_for(grader, RIGHT) == {}
        found = examples_for(grader, slips)
        assert found == examples_for(grader, slips)
        # It differs from the reference on ties, as it may, and is wrong only on an input that no example has.
        last = "def best(xs):\n    return 0 if max(xs) == 918273 else max(range(len(xs)), key=lambda i: (xs[i], i))\n"
        assert examples_for(grader, RIGHT | {"best": last}) == {}
        crash = examples_for(grader, RIGHT | {"median": tattler})
    for name in ("median", "Stack"):
        example = found[name]
        assert example.expected == run(RIGHT[name], example.call) != run(slips[name], example.call) == example.actual
    assert found["median"].call.count(",") == 1
    assert found["best"].failure.kind == "changed_argument"
    assert list(crash) == ["median"] and crash["median"].call != "median([1])"
    assert (crash["median"].failure.exception, crash["median"].line) == ("KeyError", "raise KeyError(seen)")


def test_the_page_blames_no_answer_that_is_right(tmp_path):
    right = {
        "double": "def double(x):\n    return 2 * x\n",
        "triple": "def triple(x):\n    return double(x) + x\n",
        "sixfold": "def sixfold(x):\n    return double(triple(x))\n",
    }
    tests = "import pytest\n" + "".join(
        f"@pytest.mark.question('{name}')\ndef test_{name}(student):\n    assert student.{name}(17) == {17 * factor}\n"
        for name, factor in zip(right, (2, 3, 6), strict=True)
    )
    with grader_for(native_course(tmp_path, list(map(answer, right)), "".join(right.values()), tests)) as grader:
        result = grader.grade(script("".join(right.values()).replace("2 * x", "2 + x")))
        twice = grader.grade(script("".join(right.values()).replace("2 * x", "2 + x").replace(") + x", ") - x")))
    assert "fails even with a right `double`" in twice.questions[1].checks[0].remark
    assert [question.checks[0].stand_ins for question in result.questions] == [(), ("double",), ("double",)]
    assert "a right double in place of yours" in result.questions[2].notes[0]


def test_a_check_that_reads_one_item_of_a_tuple_does_not_excuse_the_others(tmp_path):
    right = "def summary(xs):\n    return min(xs), max(xs), 'note'\n"
    tests = "import pytest\npytestmark = pytest.mark.question('summary')\n" + "".join(
        f"def test_{item}(student):\n    assert student.summary({xs})[{item}] == {expected}\n"
        for item, xs, expected in [(0, [5, 918273, 2], 2), (1, [4, 9, 1, 3], 9)]
    )
    with grader_for(native_course(tmp_path, [answer("summary")], right, tests)) as grader:
        slip = right.replace("max(xs)", "xs[-1]")
        example = examples_for(grader, {"summary": slip})["summary"]
        assert example.expected == run(right, example.call) != run(slip, example.call) == example.actual
        # No check reads the last item, so another one there is no slip.
        other = "def summary(xs):\n    return min(xs), 0 if xs == [4, 9, 1, 3] else max(xs), 'other'\n"
        assert examples_for(grader, {"summary": other}) == {}
