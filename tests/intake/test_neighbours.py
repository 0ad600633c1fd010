"""A course whose weeks all ask for functions `q1`, `q2` and `q3` under the same ids, below a long header."""

import pytest

from autograder.course import load_assignment
from autograder.errors import UnclearSubmission
from autograder.intake import read_work
from tests.intake.cases import colab_export, jupyter_export
from tests.intake.course import Copy, cell, dumps, write

HEADER = "\n".join(f"Rule number {n} of this course is to be kept." for n in range(20))
WEEKS = {"ps1": "sums", "ps2": "graphs", "ps3": "strings", "ps4": "trees"}


def week(topic, tested=True):
    cells = [cell(HEADER, "markdown", "header")]
    for name in ("q1", "q2", "q3"):
        stub = f'def {name}():\n    """What {name} asks about {topic}."""\n    '
        cells += [
            cell(
                f"Here is all about {topic} that {name} needs.\nSo much on {topic} for {name}.",
                "markdown",
                f"ask_{name}",
            ),
            cell(stub + "### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION" * tested, id=name, solution=True),
            *[cell(f"assert {name}()", id=f"test_{name}", grade=True, points=1)] * tested,
        ]
    return cells


@pytest.fixture(params=["native", "nbgrader"])
def load(request, tmp_path):
    def loaded(name, weeks=WEEKS):
        for each, topic in weeks.items():
            if request.param == "nbgrader":
                write(tmp_path, {f"source/{each}/{each}.ipynb": dumps(week(topic))})
            else:
                write(
                    tmp_path / "assignments" / each,
                    {f"{each}.ipynb": dumps(week(topic, False)), "assignment.toml": b""},
                )
                write(tmp_path / "solutions" / each, {"reference.py": b""})
        write(tmp_path, {"source/draft/a.ipynb": b"{", "assignments/draft/a.ipynb": b"{"})
        return load_assignment(tmp_path, name)

    return loaded


def answered(assignment):
    return Copy(assignment, False, f"{assignment.name}.ipynb").append("q1", "\n    return 42")


def has_the_answer(assignment, files):
    return any("return 42" in each.source for each in read_work(assignment, files).notebooks[0].cells)


FORMS = {
    "as it is": lambda copy: copy.files(),
    "stripped": lambda copy: copy.strip().files(),
    "exported by Jupyter": lambda copy: {"ps1.py": jupyter_export(copy).encode()},
    "exported by Colab": lambda copy: {"ps1.py": colab_export(copy).encode()},
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_another_weeks_notebook_is_held_and_named(load, form):
    ps1 = load("ps1")
    assert has_the_answer(ps1, form(answered(ps1)))
    with pytest.raises(UnclearSubmission, match=r"another assignment, ps3/ps3\.ipynb"):
        read_work(ps1, form(answered(load("ps3"))))


def test_answers_added_to_last_weeks_notebook_count(load):
    ps1, copy = load("ps1"), answered(load("ps2")).reset("q1")
    copy.cells += [each for each in answered(ps1).cells if each["source"].startswith("def")]
    assert has_the_answer(ps1, copy.strip().files())


def test_the_release_before_a_revision_is_not_another_assignment(load, tmp_path):
    old = answered(load("ps1", WEEKS | {"ps1-old": "sums"}))
    for path in tmp_path.glob("*/ps1/ps1.ipynb"):
        path.write_text(path.read_text().replace("So much on sums", "That was all of sums"))
    assert has_the_answer(load("ps1", {}), old.strip().files())


def test_a_notebook_cut_short_and_stripped_is_still_this_assignments(tmp_path):
    cells = [cell("Find the number that answers the first question.", "markdown"), cell("x = 1", id="x", solution=True)]
    write(tmp_path, {"source/ps1/ps1.ipynb": dumps([*cells, *week("sums")])})
    mine = dumps([cells[0], cell("def helper():\n    return 42")])
    assert has_the_answer(load_assignment(tmp_path, "ps1"), {"ps1.ipynb": mine})


def test_exports_that_nbgrader_handed_out_are_not_the_students_work(tmp_path):
    copy = type("Master", (), {"cells": week("sums")})
    twin = {"python/ps1.py": jupyter_export(copy).encode(), "ps1.pdf": b"%PDF-1.7"}
    write(tmp_path / "source/ps1", twin | {"ps1.ipynb": dumps(copy.cells)})
    ps1 = load_assignment(tmp_path, "ps1")
    assert not any(each.edited for each in read_work(ps1, ps1.blank | twin).notebooks[0].cells)
