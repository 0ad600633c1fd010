"""What counts as using a forbidden name, and what must never."""

import random
from textwrap import dedent

import pytest

from autograder.course.model import Assignment, Question, Role, Settings, Template, TemplateCell
from autograder.course.rules import MAX_CHARACTERS, Code, Rulebook
from autograder.errors import UnclearSubmission

FORBID = ("sklearn.metrics", "numpy.tanh", "torch.Tensor.relu", "sorted", "list.sort")
GIVEN = """
import numpy as np
from sklearn.metrics import accuracy_score as given_score
def given_helper(y):
    return given_score(y, y)
"""
SCORE = "sklearn.metrics.f1_score"


def rulebook(forbid=FORBID):
    stubs = [
        TemplateCell(name, Role.ANSWER, "code", f"def {name}(y):\n    raise NotImplementedError", question=name)
        for name in ("first", "f")
    ]
    template = Template("ps1.ipynb", (TemplateCell("given", Role.GIVEN, "code", GIVEN), *stubs))
    questions = (Question("first"), Question("f"))
    return Rulebook(
        Assignment("ps1", "", (template,), questions, {}, {"reference.py": b""}, {}, {}, {}, Settings(forbid=forbid))
    )


def breaches(source, **modules):
    """`---` parts the cells."""
    cells = [Code(GIVEN, is_own=False), Code("def first(y): return y"), *map(Code, dedent(source).split("\n---\n"))]
    return rulebook().breaches(cells, modules)


FORBIDDEN = [
    ("from sklearn.metrics import f1_score\ndef f(y): return f1_score(y, y)", SCORE),
    ("from sklearn.metrics import (auc,\n  f1_score as g)\n---\ndef f(y): return g(y, y)", SCORE),
    ("def f(y): return m.f1_score(y, y)\n---\nfrom sklearn import metrics as m", SCORE),
    ("import sklearn as s\ndef f(y): return (s\n  .metrics).f1_score(y, y)", SCORE),
    ("from sklearn.metrics import f1_score as f", SCORE),
    ("import sklearn.metrics\nf = sklearn.metrics.f1_score", SCORE),
    ("import sklearn.metrics\nf = lambda y: sklearn.metrics.f1_score(y, y)", SCORE),
    ("def f(y):\n    import sklearn.metrics\n    return 1", "sklearn.metrics"),
    ("def f(y):\n    from sklearn import metrics", "sklearn.metrics"),
    ("from sklearn.metrics import *\ndef f(y): return f1_score(y, y)", SCORE),
    ("from sklearn.metrics import *\nfrom numpy import *\ndef f(y): return f1_score(array(y), y)", SCORE),
    ("from sklearn.metrics import *", "sklearn.metrics.f"),
    ("from sklearn import *\ndef f(y): return metrics.f1_score(y, y)", SCORE),
    ("from numpy import *\ndef f(y): return tanh(y)", "numpy.tanh"),
    ("def f(y): return given_score(y, y)", "sklearn.metrics.accuracy_score"),
    ("def f(y): return list(map(np.tanh, y))", "numpy.tanh"),
    ("def f(y, g=np.tanh): return g(y)", "numpy.tanh"),
    ("a, b = np, 1\ndef f(y):\n    c = a\n    return c.tanh(y)", "numpy.tanh"),
    ("def f(y): return getattr(np, 'tanh')(y)", "numpy.tanh"),
    ("def f(y): return __import__('numpy').tanh(y)", "numpy.tanh"),
    ("import importlib\nm = importlib.import_module('sklearn.metrics')\ndef f(y): return m.f1_score(y)", SCORE),
    ("import sys\ndef f(y): return sys.modules['numpy'].tanh(y)", "numpy.tanh"),
    ("def f(y): return eval('np.tanh(y)')", "numpy.tanh"),
    ("def f(y): return f'{np.tanh(y)}'", "numpy.tanh"),
    ("def f(y): return np.ｔａｎｈ(y)", "numpy.tanh"),
    ("def b(y): return np.tanh(y)\n---\ndef a(y): return b(y) + a(y)\n---\ndef f(y): return a(y)", "numpy.tanh"),
    ("class A:\n    def go(self, y): return np.tanh(y)\na = A()\ndef f(y): return a.go(y)", "numpy.tanh"),
    ("table = {}\ntable['t'] = np.tanh\ndef f(y): return table['t'](y)", "numpy.tanh"),
    ("steps = []\nsteps.append(np.tanh)\ndef f(y): return steps[0](y)", "numpy.tanh"),
    ("def f(y): return 1\n---\ndef f(y): return np.tanh(y)", "numpy.tanh"),
    ("def f(y): return np.tanh(y)\n---\ndef f(y):\n    raise NotImplementedError", "numpy.tanh"),
    ("def f(y): return np.tanh(y)\nf = np.vectorize(f)", "numpy.tanh"),
    ("try:\n    from numpy import tanh as t\nexcept ImportError:\n    t = None\ndef f(y): return t(y)", "numpy.tanh"),
    ("%%time\n!ls\ndef f(y):\n    %time z = np.tanh(y)\n    return z", "numpy.tanh"),
    ("oops(\ndef f(y):\n    return np.tanh(y)", "numpy.tanh"),
    ("def f(y): return (y + 1).relu()", "the method .relu()"),
    ("def f(y):\n    y.sort()", "the method .sort()"),
    ("def f(y): return sorted(y)", "sorted"),
    ("import builtins\ndef f(y): return builtins.sorted(y)", "sorted"),
]
ALLOWED = [
    "import sklearn.metrics\n---\ndef f(y): return 1",
    "from sklearn.metrics import f1_score\ndef f(y): return 1\nassert f(1) == f1_score(1, 1)",
    "def f(y): return y\ny = np.tanh(1)\nexpected = sorted([y])\nprint(f(y), expected)",
    "def f(y): return 1\ndef test_f(): assert f(1) == np.tanh(1)\ntest_f()",
    "def f(y):\n    '''As np.tanh(y).'''\n    # from sklearn.metrics import f1_score\n    return 'np.tanh'",
    "def f(y): return np.tanh(y)\n---\ndef f(y): return 1",
    "from numpy import tanh\n---\ndef tanh(y): return y\ndef f(y): return tanh(y)",
    "from numpy import *\ndef tanh(y): return y\ndef f(y): return tanh(y)",
    "from numpy import tanh\ndef f(y, tanh=abs): return tanh(y)",
    "from numpy import tanh\ndef f(y): return [tanh for tanh in y]",
    "def f(y):\n    sorted = y\n    return sorted",
    "def f(y):\n    if (sorted := y):\n        return sorted",
    "def f(y):\n    for i, sorted in y:\n        pass\n    return sorted",
    "def f(np): return np.tanh(1)",
    "def f(y): return np.sort(np.arctanh(y)), y.tanh()",
    "import math\ndef f(y): return math.tanh(y)",
    "import sklearn.metrics_extra, sklearn.svm\ndef f(y): return sklearn.metrics_extra.x, sklearn.svm.SVC()",
    "import sklearn.metrics\ndef f(y: sklearn.metrics.T) -> sklearn.metrics.T: return y",
    "import torch.nn.functional as F\ndef f(y): return F.relu(y)",
    "class Net:\n    def relu(self, y): return y\ndef f(y): return Net().relu(y)",
    "from sklearn.metrics import *\nfrom numpy import *\ndef f(y): return mean(len(y))",
    "from sklearn.metrics import *\nfrom pandas import *\ndef f(y): return DataFrame(y)",
    "def f(y): return given_helper(y), 'sorted'",
    GIVEN + "import os\n---\ndef f(y): return given_helper(y)",
    "x = 1\nscale = x\nx = np.tanh(1)\ndef f(y): return scale",
    "def f(y): return np.exp(y)\nnp.append(f(1), np.tanh(1))",
    "a = b\nb = a\ndef f(y): return a.tanh(y)",
]


@pytest.mark.parametrize(("source", "use"), FORBIDDEN)
def test_forbidden(source, use):
    assert breaches(source) == {"f": use}


@pytest.mark.parametrize("source", ALLOWED)
def test_allowed(source):
    assert breaches(source) == {}


def test_another_questions_function_is_charged_to_that_question_alone():
    assert breaches("def first(y): return np.tanh(y)\ndef f(y): return first(y)") == {"first": "numpy.tanh"}


@pytest.mark.parametrize(
    "importing", ["import mine\ng = mine.{}", "from mine import {} as g", "from mine import *\ng = {}"]
)
def test_a_students_own_module_is_followed(importing):
    mine = "from numpy import tanh\ndef honest(y): return y\ndef short(y): return tanh(y)"
    for name, expected in {"honest": {}, "short": {"f": "numpy.tanh"}, "tanh": {"f": "numpy.tanh"}}.items():
        assert breaches(importing.format(name) + "\ndef f(y): return g(y)", mine=mine) == expected


def test_honest_code_is_not_even_parsed():
    honest = "def tanh(y):\n    '''The tanh of y.'''\ndef f(y): return tanh(y)\n" + "x = 1\n" * MAX_CHARACTERS
    assert breaches(honest) == {}


@pytest.mark.parametrize(
    "source",
    [
        "def f(y): return np.tanh(y)\n" + "x = 1\n" * MAX_CHARACTERS,
        "a0 = np\n" + "".join(f"a{i + 1} = a{i}\n" for i in range(2000)) + "def f(y): return a2000.tanh(y)",
    ],
    ids=["long", "tangled"],
)
def test_what_cannot_be_judged_is_held(source):
    with pytest.raises(UnclearSubmission, match="forbidden tanh"):
        breaches(source)


def test_damaged_code_never_breaks_the_search():
    rng, sources = random.Random(0), [source for source, _ in FORBIDDEN] + ALLOWED
    for _ in range(400):
        text = "\n".join(rng.sample(sources, 3))
        cut = rng.randrange(len(text))
        damaged = text[:cut] + rng.choice(["", "\0", "\r", "\f", "(" * 300, '"', "\\d", "\ud800"]) + text[cut + 2 :]
        assert set(breaches(damaged)) <= {"f"}
