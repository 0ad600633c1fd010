"""What counts as using a forbidden name, and what must never."""

from textwrap import dedent

import pytest

from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook

SETTINGS = 'forbid = ["statistics", "heapq", "numpy.tanh", "numpy.linalg", "sorted", "list.sort", "functools.cache"]'
GIVEN = cell("""
    import numpy as np
    from statistics import fmean as given_mean
    def given_helper(y):
        return given_mean(y)
    def given_driver(function, y):
        return function(y, np.tanh)
    OFFERED = {'solve': [np.linalg.norm]}
    class Offered:
        length = staticmethod(np.linalg.norm)
""")
TESTS = """
import numpy as np, pytest

@pytest.mark.question("first")
def test_first(student):
    student.first([2, 1])

@pytest.mark.question("f")
def test_f(student):
    student.f([2, 1])

@pytest.mark.question("apply")
def test_apply(student):
    assert student.apply(np.tanh, {"again": np.tanh}, 0) == 0
"""
FIRST = "def first(y): return y"
APPLY = "def apply(function, table, x): return table['again'](function(x))"
MEDIAN, TANH = "statistics.median", "numpy.tanh"
FORBIDDEN = [
    ("from statistics import median as g\n---\ndef f(y): return g(y)", MEDIAN),
    ("from statistics import median as f", MEDIAN),
    ("import statistics\nf = lambda y: statistics.median(y)", MEDIAN),
    ("from statistics import *\ndef f(y): return median(y)", MEDIAN),
    ("import pydoc\ndef f(y): return pydoc.locate('stati' + 'stics.median')(y)", MEDIAN),
    ("import pydoc\ndef f(y): return list(map(pydoc.locate('numpy.tanh'), y))", TANH),
    ("def f(y): return getattr(np, 'hnat'[::-1])(y)", TANH),
    ("def f(y): return np.ma.core.umath.tanh(y)", TANH),
    ("def f(y): return eval('np.ta' + 'nh(y)')", TANH),
    ("def f(y): return f'{np.tanh(y)}'", TANH),
    ("def f(y, g=np.tanh): return g(y)", TANH),
    ("def f(y): return given_mean(y)", "statistics.fmean"),
    ("def f(y): return np.linalg.norm(y)", "numpy.linalg.norm"),
    ("def f(y):\n    import heapq\n    heapq.heapify(y[:])", "heapq.heapify"),
    ("def b(y): return np.tanh(y)\n---\ndef f(y): return b(y)", TANH),
    ("class A:\n    def __init__(self): self.g = np.tanh\na = A()\ndef f(y): return a.g(y)", TANH),
    ("table = {}\ntable['t'] = np.tanh\ndef f(y): return table['t'](y)", TANH),
    ("g = np.vectorize(np.tanh)\ndef f(y): return g(y)", TANH),
    ("table = []\nfor x in range(3):\n    table.append(np.tanh(x))\ndef f(y): return table[y[0]]", TANH),
    ("import functools\n@functools.cache\ndef g(n): return n\ndef f(y): return g(1)", "functools.cache"),
    ("def g(n): return np.tanh(n) if n == 999 else abs(n)\ndef f(y): return [g(n) for n in range(1000)]", TANH),
    ("%%capture shown\ndef f(y):\n    return np.tanh(y)", TANH),
    ("%run mine.py\n---\nf = short", TANH),
    ("import mine\ndef f(y): return mine.short(y)", TANH),
    ("def f(y):\n    import mine\n    return mine.tanh(y)", TANH),
    ("def f(y):\n    y[:].sort()", "the method .sort()"),
    ("def f(y): return sorted(y)", "sorted"),
    ("from numpy.linalg import norm as size\ndef f(y): return OFFERED and size(y)", "numpy.linalg.norm"),
    ("OFFERED['mine'] = np.tanh\ndef f(y): return OFFERED['mine'](y)", TANH),
]
ALLOWED = [
    "import statistics\ndef f(y): return 1\nassert f([1]) == statistics.median([1])",
    "def f(y): return y\ny = np.tanh(1)\nexpected = sorted([y])\nprint(f(y), expected)",
    "def f(y):\n    '''As np.tanh(y).'''\n    return 'np.tanh' if y else np.tanh(y)",
    "def f(y): return np.tanh(y)\nf([1])\n---\ndef f(y): return 1",
    "from numpy import *\ndef tanh(y): return y\ndef f(y): return tanh(y)",
    "def f(y):\n    sorted = len\n    return sorted(y)",
    "import math, fractions\nfrom statistics import sqrt\ndef f(y): return math.tanh(sqrt(fractions.Fraction(1)))",
    "import collections, json\ndef f(y): return collections.Counter(y).most_common(1), np.polyfit(y, y, 1)",
    "import statistics\ndef f(y: statistics.NormalDist) -> statistics.NormalDist: return y",
    "class Bag:\n    def sort(self): return 1\ndef f(y): return Bag().sort()",
    "def f(y): return given_helper(y), given_driver(lambda y, g: g(y), y)",
    "def f(y): return OFFERED['solve'][0](y), Offered.length(y), [g(y) for g in OFFERED.get('solve')]",
    "chosen = OFFERED['solve'][0]\ndef f(y): return chosen(y)",
    "import given\ndef f(y): return given.short(y)",
    "import mine\ndef f(y): return mine.honest(y)",
    "x = 1\nscale = x\nx = np.tanh(1)\ndef f(y): return scale",
    "total = 0\nfor x in [1, 2]:\n    total += x\n    print(np.tanh(total))\ndef f(y): return total",
    "def eval(text): return len(text)\ndef f(y): return eval('np.tanh(y)')",
    "class A:\n    def go(self): return 1\nclass B(A):\n    def go(self): return super().go()\nf = lambda y: B().go()",
    "def f(y):\n    match y:\n        case np.ndarray() | [np.pi]: return locals()['y']",
]
MODULE = b"from numpy import tanh\ndef honest(y): return y\ndef short(y): return tanh(y)"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    cells = [GIVEN, answer("first"), answer("f"), answer("apply")]
    reference, files = f"{FIRST}\nf = first\n{APPLY}", {f"assignments/{NAME}/given.py": MODULE}
    with grader_for(
        native_course(tmp_path_factory.mktemp("course"), cells, reference, TESTS, SETTINGS, files)
    ) as grader:
        yield grader


def notes(grader, source, first=FIRST):
    """`---` parts the cells."""
    *earlier, last = dedent(source).split("\n---\n")
    cells = [GIVEN, answer("first", first), *map(cell, earlier), answer("f", last), answer("apply", APPLY)]
    result = grader.grade({f"{NAME}.ipynb": notebook(*cells), "mine.py": MODULE})
    assert not result.incidents
    assert [check.message for question in result.questions for check in question.checks] == [""] * 3
    assert all(question.points == (not question.notes) for question in result.questions)
    return {question.name: question.notes[0].split(",")[0] for question in result.questions if question.notes}


@pytest.mark.parametrize(("source", "use"), FORBIDDEN)
def test_forbidden(grader, source, use):
    assert notes(grader, source) == {"f": f"Your answer uses {use}"}


@pytest.mark.parametrize("source", ALLOWED)
def test_allowed(grader, source):
    assert notes(grader, source) == {}


@pytest.mark.parametrize(
    "first", ["def first(y): return np.tanh(y)", "first = lambda y: np.tanh(y)", "first = np.tanh"]
)
def test_another_questions_function_is_charged_to_that_question_alone(grader, first):
    assert list(notes(grader, "def f(y): return first(y)", first)) == ["first"]
