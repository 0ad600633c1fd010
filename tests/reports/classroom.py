"""One small assignment in both course formats, and a synthetic class that answers it."""

from tests.nbgrader import build
from tests.reports.markup import HOSTILE_HTML, HOSTILE_SVG, PNG

HIDDEN = ("424242", "212121", "The model answer", "secret_cases")  # an input, an expected value, and what holds them

REFERENCE = {
    "centre": "def _mean(values):\n    return sum(values) / len(values)\n\n"
    "def centre(values):\n    return [value - _mean(values) for value in values]",
    "middle": "def middle(values):\n    return _mean([min(values), max(values)])",
}
STUBS = {name: f"def {name}(values):\n    # YOUR CODE HERE\n    raise NotImplementedError()" for name in REFERENCE}
CASES = "secret_cases = [[0, 424242], [1, 2, 3, 4, 5, 6, 7, 8, 9, 11]]"
INTRODUCTION = build.text("# Centring\nSubtract $\\bar x = \\frac{1}{n}\\sum_i x_i$.")
MISTAKE = '"""Use the `min` as well as the `max`."""\ndef middle(values):\n    return max(values) / 2\n'

NATIVE_TESTS = f'''
import pytest
{CASES}

@pytest.mark.question("centre")
@pytest.mark.points(4)
@pytest.mark.parametrize("case", [1, 0])
def test_centre(student, reference, case):
    """The mean is taken from each value."""
    assert student.centre(secret_cases[case]) == pytest.approx(reference.centre(secret_cases[case]))

@pytest.mark.question("middle")
@pytest.mark.points(2)
def test_middle(student):
    """It lies halfway between the ends."""
    assert student.middle([2, 424240]) == 212121
'''


def write_native(root):
    cells = [INTRODUCTION, *(build.answer(stub, name) for name, stub in STUBS.items())]
    return build.write_course(
        root,
        {
            "assignments/lab/assignment.toml": 'title = "Centring"',
            "assignments/lab/lab.ipynb": [*cells, build.text("Why?"), build.manual("YOUR ANSWER HERE", "essay", 3)],
            "solutions/lab/reference.py": "\n\n".join(REFERENCE.values()),
            "solutions/lab/test_lab.py": NATIVE_TESTS,
            "solutions/lab/rubric.toml": '[essay]\nanswer = "The model answer"',
            "solutions/lab/mistakes/middle_half.py": MISTAKE,
        },
    )


def write_nbgrader(root):
    def solution(name):
        return build.answer(f"### BEGIN SOLUTION\n{REFERENCE[name]}\n### END SOLUTION", f"{name}_code")

    centre = f"{CASES}\nassert centre(secret_cases[0]) == [-212121, 212121]"
    cells = [
        INTRODUCTION,
        solution("centre"),
        build.graded("assert callable(centre)\n" + build.hidden(centre), "centre", 4),
        solution("middle"),
        build.graded("assert callable(middle)\n" + build.hidden("assert middle([2, 424240]) == 212121"), "middle", 2),
        build.text("Why?"),
        build.manual("The model answer", "essay", 3),
    ]
    return build.write_course(root, {"source/lab/lab.ipynb": cells, "solutions/lab/mistakes/middle_half.py": MISTAKE})


RIGHT_CENTRE = "def centre(values):\n    return [value - sum(values) / len(values) for value in values]"
RIGHT_MIDDLE = "def middle(values):\n    return (min(values) + max(values)) / 2"
SPY = """
seen = []
def centre(values):
    seen.append(values)
    print(values)
    open("seen.txt", "a").write(repr(values))
    raise ValueError(values)
print("centre is defined")
"""
TELL = """
import os
from IPython.display import HTML, display
def middle(values):
    raise type(f"Saw{values[-1]}_{seen[0][-1]}", (Exception,), {})(seen)
print("saw", seen, [open(name).read() for name in os.listdir() if name == "seen.txt"])
display(HTML(f"<b>{seen}</b>"))
raise ValueError(seen)
"""
FIGURE = {"output_type": "display_data", "metadata": {}, "data": {"image/png": PNG}}
HOSTILE = "\n\n".join(HOSTILE_HTML)
HOSTILE_OUTPUTS = [
    *(
        {"output_type": "display_data", "data": {kind: html}}
        for html in HOSTILE_HTML
        for kind in ("text/html", "text/markdown")
    ),
    {"output_type": "display_data", "data": {"image/svg+xml": HOSTILE_SVG}},
    {"output_type": "display_data", "data": {"application/javascript": "console.log('ran')"}},
    {"output_type": "stream", "text": HOSTILE},
]

# The answers to centre, middle and essay, and the outputs saved under the first.
STUDENTS = {
    "ada": (RIGHT_CENTRE, RIGHT_MIDDLE, "Since $\\sum_i (x_i - \\bar x) = 0$.", [FIGURE]),
    "ben": (
        "from math import floor\nSHIFT = 1\n\n"
        "def _mean(values):\n    '''By Ben.'''\n    return floor(max(values)) + SHIFT"
        "\n\ndef centre(values):\n    return [value - _mean(values) for value in values]"
        "\n\nvalues = [1]\nprint(values)",
        "def middle(values):\n    return sorted(values)[-1] * 0.5",
        "YOUR ANSWER HERE",
        [FIGURE],
    ),
    "cy": (
        "def centre(xs):\n    out = []\n    for x in xs:\n        out.append(x - 1 - sorted(xs)[-1])\n"
        f"    # {'A long comment. ' * 20}\n    return out",
        RIGHT_MIDDLE,
        "YOUR ANSWER HERE",
        [FIGURE],
    ),
    "eve": (SPY, TELL, "YOUR ANSWER HERE", []),
    "fay": (*STUBS.values(), "YOUR ANSWER HERE", [FIGURE]),
    "mal": (f"def centre(values):\n    raise KeyError({HOSTILE!r})", RIGHT_MIDDLE, HOSTILE, HOSTILE_OUTPUTS),
}


def hand_in(root, is_nbgrader):
    """Test cells carry the output that another grader's run would have left in them."""
    left_over = [{"output_type": "error", "ename": "AssertionError", "evalue": "", "traceback": [CASES]}]
    files = {"submitted/gus/lab/lab.ipynb": '{"cells": [{"cell_type": "co'}
    for student, (centre, middle, essay, outputs) in STUDENTS.items():
        cells = [INTRODUCTION]
        for name, source, saved in (("centre", centre, outputs), ("middle", middle, [])):
            cells.append(build.answer(source, name + "_code" * is_nbgrader) | {"outputs": saved})
            cells += [build.graded(f"assert callable({name})", name) | {"outputs": left_over}] * is_nbgrader
        files[f"submitted/{student}/lab/lab.ipynb"] = [*cells, build.text("Why?"), build.manual(essay, "essay", 3)]
    return build.write_course(root, files)
