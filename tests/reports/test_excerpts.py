import pytest

from autograder.course.model import Role
from autograder.intake.model import Cell, Notebook, Work
from autograder.reports.excerpts import excerpt
from autograder.reports.mistakes import overlay


def made_overlay(*sources, taken=()):
    work = Work([Notebook("lab.ipynb", [Cell(source, "code", Role.ADDED) for source in sources])])
    return overlay(excerpt(work, {"f"}, {"earlier"}), set(taken), "A hint.")


@pytest.mark.parametrize(
    "sources",
    [
        ["def g():\n    return K\nK = 3", "%matplotlib inline\ndef f():\n    return g()\nprint(f(), 1 / 0)"],
        ["table = {}\nfor i in range(4):\n    table[i] = i", "def f():\n    return table[3]"],
        ["table = []\ntable.append(3)", "f = lambda: table[0]"],
        ["from math import *", "def f():\n    return floor(pi)"],
        ["def twice(g):\n    return lambda: 2 * g() + 1", "@twice\ndef f():\n    return 1"],
        ["def f():\n    return 0", "def f():\n    return 3", "def broken(:"],
        ["x = 1 / 0", "def f():\n    x = 3\n    return x"],
        ["def earlier():\n    return 0", "def f():\n    return earlier()"],
    ],
)
def test_an_overlay_has_what_its_function_needs_and_nothing_else(sources):
    namespace = {"earlier": lambda: 3}
    exec(made_overlay(*sources), namespace)
    assert (namespace["f"](), namespace["__doc__"]) == (3, "A hint.")


def test_helpers_leave_the_references_names_alone():
    namespace = {"size": 10, "helper": len}
    code = "size = 2\ndef helper(size):\n    return size + 1\ndef f():\n    return helper(size)"
    exec(made_overlay(code, taken=namespace), namespace)
    assert (namespace["f"](), namespace["size"], namespace["helper"]) == (3, 10, len)
