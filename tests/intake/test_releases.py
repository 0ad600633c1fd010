"""A copy that was downloaded before the instructor corrected the assignment and released it again."""

import json
import shutil

import nbformat
import pytest
from nbgrader.utils import compute_checksum

import autograder
from autograder.course import load_assignment
from autograder.errors import AutograderError
from autograder.intake import read_work
from autograder.intake.repair.corrections import merged
from tests.intake.cases import jupyter_export
from tests.intake.course import BRIDGE, SCALE, SETUP, WHY, Copy, build, cell, dumps, write
from tests.intake.running import failures, written

WRONG_RATE = SETUP.replace("RATE = 2", "RATE = 3")
GONE = [
    cell("Which of these lengths is your favourite, and why?", "markdown", "ask_gone"),
    cell("YOUR ANSWER HERE", "markdown", "gone", solution=True, grade=True, points=1),
]


class Course:
    def __init__(self, folder, format):
        self.folder = folder
        build(folder, format)
        self.template = next(folder.glob("*/ps1/ps1.ipynb"))
        self.cells = json.loads(self.template.read_bytes())["cells"]

    def earlier(self, extra=(), at=99, unlock=False, release=True, **sources):
        """Release a version with other sources or more cells, then today's. Gives an answered copy of the first."""
        for each in self.cells if unlock else ():
            if each["id"] == "id-setup":
                each["metadata"] = {}
        cells = [each | {"source": sources.get(each["id"][3:], each["source"])} for each in self.cells]
        cells[at:at] = extra
        for version in (cells, self.cells):
            self.template.write_bytes(dumps(version))
            if version is cells:
                copy = Copy(load_assignment(self.folder, "ps1"))
            if release:
                autograder.release("ps1", course=self.folder)
                shutil.rmtree(self.folder / "release")
        self.assignment = load_assignment(self.folder, "ps1")
        return copy

    def read(self, copy):
        return read_work(self.assignment, copy if isinstance(copy, dict) else copy.files())

    def failures(self, copy):
        return failures(self.assignment, self.read(copy))


@pytest.fixture(params=["native", "nbgrader"])
def course(tmp_path, request):
    return Course(tmp_path, request.param)


@pytest.mark.parametrize("unlock", [False, True])
@pytest.mark.parametrize("wrong", [WRONG_RATE, f"{SETUP}\nRATE = 3", f"{SETUP}\nDATA.pop()", "import math\nRATE = 2"])
def test_a_corrected_given_cell_reaches_early_copies(course, wrong, unlock):
    copy = course.earlier(setup=wrong, unlock=unlock)
    assert course.failures(copy) == []
    assert course.failures({"ps1.py": jupyter_export(copy).encode()}) == []
    copy.append("setup", "  # noted\nmine = 1").append("scale", "\n\nassert mine")
    assert course.failures(copy) == []
    assert course.failures(copy.strip()) == []


def test_a_students_own_value_stands_and_a_typed_correction_is_not_repeated(course):
    copy = course.earlier(setup=WRONG_RATE, bridge="LARGE = []", unlock=True)
    assert course.failures(copy.set("bridge", BRIDGE)) == []
    assert course.failures(copy.set("setup", SETUP)) == []
    assert "test_scale" in course.failures(copy.set("setup", SETUP.replace("RATE = 2", "RATE = 5")))


def test_a_removed_given_cell_no_longer_runs_but_for_what_the_answers_need(course):
    copy = course.earlier([cell("from math import hypot\nRATE = 3\nsum = 0", id="old")], at=2)
    assert course.failures(copy.set("norm", "def norm(values):\n    return hypot(*values)")) == []


def test_an_earlier_blank_is_blank_and_a_constant_in_a_stub_is_corrected(tmp_path):
    course, stub = Course(tmp_path, "native"), "def scale(x):\n    rate = {}\n    raise NotImplementedError"
    next(each for each in course.cells if each["id"] == "id-scale")["source"] = stub.format(2)
    copy = course.earlier(scale=stub.format(3), setup=WRONG_RATE)
    assert course.failures(copy.set("scale", "def scale(x):\n    rate = 3\n    return rate * x")) == []
    for name in ("scale", "norm", "total", "why"):
        copy.reset(name)
    assert course.read(copy).is_blank


@pytest.mark.parametrize("at", [-2, 99])
@pytest.mark.parametrize(("release", "stripped"), [(True, False), (True, True), (False, False)])
def test_a_removed_question_is_not_added_to_its_neighbour(course, at, release, stripped):
    copy = course.earlier(GONE, at, release=release).set("gone", "The longest one, as it is so long.")
    copy.add("gone", "Also it is a very pretty number.", "markdown").add("why", "And so on.", "markdown")
    work = course.read(copy.strip() if stripped else copy)
    assert [text for text in written(work).split("\n") if text] == [WHY, "And so on."]
    assert any("no longer has" in repair for repair in work.repairs)


def test_a_removed_question_does_not_fill_a_blank_one(course):
    copy = course.earlier(GONE).set("gone", "The longest one, as it is so long.").reset("why").set("scale", SCALE)
    assert not written(course.read(copy))
    assert written(course.read(copy.add("gone", WHY, "markdown"))) == WHY


def test_a_release_made_by_other_means_counts_while_it_lies_on_disk_and_is_then_recorded(course):
    copy = course.earlier(setup=WRONG_RATE, unlock=True, release=False)
    (course.folder / "release/ps1").mkdir(parents=True)
    (course.folder / "release/ps1/ps1.ipynb").write_bytes(copy.data())
    course.assignment = load_assignment(course.folder, "ps1")
    assert course.failures(copy) == []
    with pytest.raises(AutograderError, match="is not autograder's"):
        autograder.release("ps1", course=course.folder)
    shutil.rmtree(course.folder / "release")
    course.assignment = load_assignment(course.folder, "ps1")
    assert course.failures(copy) == []


def test_nbgraders_checksum_tells_a_deleted_line_from_a_typed_one(tmp_path):
    course = Course(tmp_path, "nbgrader")
    copy = course.earlier(setup=f"{SETUP}\nDATA.pop()", release=False)
    setup = next(each for each in copy.cells if each["id"] == "id-setup")
    setup["metadata"]["nbgrader"]["checksum"] = compute_checksum(nbformat.from_dict(setup))
    assert course.failures(copy) == []
    copy.set("setup", f"mine = 1\n\n{setup['source']}").append("scale", "\n\nassert mine")
    assert course.failures(copy) == []


def test_a_release_that_was_seen_once_is_known_after_it_is_overwritten(course):
    copy = course.earlier(setup=WRONG_RATE, unlock=True, release=False)
    for data in (copy.data(), course.assignment.blank["ps1.ipynb"]):
        write(course.folder, {"release/ps1/ps1.ipynb": data})
        course.assignment = load_assignment(course.folder, "ps1")
    assert course.failures(copy) == []
    assert course.assignment == load_assignment(course.folder, "ps1")


@pytest.mark.parametrize(
    ("base", "new", "own", "expected"),
    [
        ("x = a - b;pass", "x = a + b;pass", "x = a - b;y = x", "x = a + b;y = x"),
        ("u = 'cm';t = None", "u = 'mm';t = None", "u = 'cm';t = 1", "u = 'mm';t = 1"),
        ("x = f(a);pass", "x = g(a);pass", "x = f(a);f(x)", "x = g(a);f(x)"),
        ("x = 1;x = -x;pass", "x = 1;pass", "x = 1;x = -x;y = x", "x = 1;y = x"),
        ("def f(x):;    pass", "def f(y):;    pass", "def f(x):;    return x", "def f(x):;    return x"),
        ("t = sum(a)", "t = None", "t = sum(a)", "t = sum(a)"),
        ("def f():;    return 1", "def f():;    raise NotImplementedError", *["def f():;    return 1"] * 2),
    ],
)
def test_a_correction_reaches_an_answer_but_takes_nothing_from_it(base, new, own, expected):
    texts = (text.replace(";", "\n") for text in (base, new, own))
    assert merged(*texts, is_answer=True) == expected.replace(";", "\n")
