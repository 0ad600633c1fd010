"""A student's own errors are named with their line, by a run that has met no hidden input."""

from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook, script
from tests.nbgrader import build

ROOT = "def root(x):\n    return x ** 0.5"
TEST = """
import pytest
@pytest.mark.question("root")
def test_root(student):
    assert student.root(424242 ** 2) == 424242
"""
NO_MATH = "NameError: name 'math' is not defined. Is `import math` missing?"


def errors(grader, files):
    result = grader.grade(files)
    assert not result.problem
    return [(error.place, error.line, error.source, error.message) for error in result.own_errors]


def test_in_a_notebook_or_a_script(tmp_path):
    with grader_for(native_course(tmp_path, [answer("root")], ROOT, TEST)) as grader:

        def of(source, *others):
            saved = {"outputs": [{"output_type": "stream", "name": "stdout", "text": "It worked yesterday"}]}
            return errors(grader, {f"{NAME}.ipynb": notebook(answer("root", source) | saved, *map(cell, others))})

        here = "your answer to root"
        assert of("def root(x)\n    return x", "root(4)") == [(here, 1, "def root(x)", "SyntaxError: expected ':'")]
        assert of("def root(x):\n    return math.sqrt(x)") == [(here, 2, "return math.sqrt(x)", NO_MATH)]
        assert of("def root(x):\n    return x / 0", "root(4)")[0][1:3] == (2, "return x / 0")
        ((_, line, _, message),) = of("x = 1\nfrom math import sqr\ndef root(x):\n    return sqr(x)")
        assert line == 2 and message.startswith("ImportError: cannot import name 'sqr'")
        starred = "from math import *\nclass A:\n    a = 1\n    b = a\ndef root(x):\n    return sqrt(x) + tpyo"
        assert [error[3] for error in of(starred)] == ["NameError: name 'tpyo' is not defined"]
        assert of(ROOT, "1 / 0") == [], "it cost no points"
        assert errors(grader, script("# %%\nx = 1\n# %%\ndef root(x):\n    return math.sqrt(x)\n")) == [
            (f"{NAME}.py", 5, "return math.sqrt(x)", NO_MATH)
        ]


def test_between_test_cells_a_hidden_input_cannot_choose_the_text(tmp_path):
    def cells(first, second, hidden=""):
        return [
            build.answer(first, "root"),
            build.graded("import statistics\n" + hidden, "test_root"),
            build.answer(second, "later"),
            build.graded("assert later == 1", "test_later"),
        ]

    master = cells(ROOT, "later = 1", build.hidden("assert root(424242 ** 2) == 424242"))
    spy = "seen = []\ndef root(x):\n    seen.append(x ** 0.5)"
    files = {f"{NAME}.ipynb": build.notebook(cells(spy, "statistics.mean([1])\nraise ValueError(seen)")).encode()}
    with grader_for(build.write_course(tmp_path, {f"source/{NAME}/{NAME}.ipynb": master})) as grader:
        assert "424242" in str(grader.grade(files).incidents), "the spy saw nothing"
        assert [error[1:] for error in errors(grader, files)] == [(2, "raise ValueError(seen)", "ValueError: []")]


def test_in_a_program(tmp_path):
    ask = "print(input())"
    course = {
        f"assignments/{NAME}/roots.py": "def root(x):\n    raise NotImplementedError",
        f"assignments/{NAME}/ask.py": "",
        f"solutions/{NAME}/roots.py": ROOT,
        f"solutions/{NAME}/ask.py": ask,
        f"solutions/{NAME}/test_roots.py": "import roots\ndef test_root():\n    assert roots.root(9) == 3",
    }
    with grader_for(build.write_course(tmp_path, course)) as grader:

        def of(source):
            return errors(grader, {"roots.py": source.encode(), "ask.py": ask.encode()})

        assert of("\ndef root(x)\n    return x") == [("roots.py", 2, "def root(x)", "SyntaxError: expected ':'")]
        assert of("def root(x):\n    return math.sqrt(x)") == [("roots.py", 2, "return math.sqrt(x)", NO_MATH)]
        assert of(f"{ROOT}\nprint([][1])") == [("roots.py", 3, "print([][1])", "IndexError: list index out of range")]
