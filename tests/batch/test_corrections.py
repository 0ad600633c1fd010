"""Early copies of an assignment that was corrected after its release, from the files to the final points."""

import json
import shutil

import pytest

import autograder
from tests.batch.test_what_counts import outcome
from tests.intake.course import cell, dumps, question, write

SOLUTION = "    ### BEGIN SOLUTION\n    return {}\n    ### END SOLUTION"


def copy_of(cells, **sources):
    cells = json.loads(dumps(cells))["cells"]
    return dumps([each | {"source": sources.get(each["id"][3:], each["source"])} for each in cells])


def test_a_given_cell_from_a_release_that_we_never_saw_is_held_and_then_mended(tmp_path):
    def master(given):
        weight = question("weight", f"def weight(m):\n{SOLUTION.format('m * G')}", "assert weight(1) == 9.81")
        cells = [cell(given, id="given"), *weight]
        write(tmp_path, {"source/ps1/ps1.ipynb": dumps(cells)})
        return cells

    cells, right, wrong = master("G = 9.81"), "def weight(m):\n    return m * G", "def weight(m):\n    return m"
    copies = {
        "early": ("G = 9.18", right),
        "early_too": ("import math\nG = 9.18  # m/s2", right),
        "early_and_wrong": ("G = 9.18", wrong),
        "own_value": ("G = 10", right),
        "later": ("G = 9.81", right),
    }
    write(tmp_path, {f"submitted/{s}/ps1/ps1.ipynb": copy_of(cells, given=g, weight=w) for s, (g, w) in copies.items()})
    expected = {"early": "held", "early_too": "held", "early_and_wrong": 0, "own_value": "held", "later": 1}
    assert outcome(autograder.grade("ps1", course=tmp_path)) == expected
    groups = autograder.review("ps1", course=tmp_path).groups
    assert [group.students for group in groups] == [["early", "early_too"], ["own_value"]]
    assert "`G = 9.18`" in groups[0].cause

    master("G = 9.18")
    autograder.release("ps1", course=tmp_path, out=tmp_path / "old")
    master("G = 9.81")
    assert outcome(autograder.grade("ps1", course=tmp_path)) == expected | {"early": 1, "early_too": 1, "own_value": 0}


@pytest.mark.parametrize(("is_recorded", "early"), [(True, 2), (False, "held")])
def test_corrected_stubs_and_starter_files_reach_early_copies_and_break_no_answer(tmp_path, is_recorded, early):
    def function(name, operator, result):
        body = SOLUTION.format("step * 2") if result is None else f"    return {result}"
        return f"def {name}(x):\n    step = x {operator} 1\n{body}\n"

    config = b'c.Autograde.exclude_overwriting = {"ps1": ["solver.py"]}\n'
    released = {}
    for operator in "-+":
        cells = [
            *question("inline", function("inline", operator, None), "assert inline(4) == 10"),
            *question("filed", "from solver import solve", "assert solve(4) == 10"),
        ]
        files = {"ps1.ipynb": dumps(cells), "solver.py": function("solve", operator, None).encode()}
        write(tmp_path, {f"source/ps1/{name}": data for name, data in files.items()} | {"nbgrader_config.py": config})
        autograder.release("ps1", course=tmp_path)
        released[operator] = json.loads((tmp_path / "release/ps1/ps1.ipynb").read_bytes())["cells"]
    if not is_recorded:
        shutil.rmtree(tmp_path / "solutions/ps1/.released")
    answers = {"early": "-step * 2", "worked_round": "-(step + 2) * 2", "wrong": "-step", "later": "+step * 2"}
    for student, (operator, *result) in answers.items():
        inline, solve = (function(name, operator, "".join(result)) for name in ("inline", "solve"))
        files = {
            "ps1.ipynb": copy_of(released[operator], inline=inline, filed="from solver import solve"),
            "solver.py": solve.encode(),
        }
        write(tmp_path / "submitted" / student / "ps1", files)
    renamed = copy_of(released["+"], inline=function("in_line", "+", "step * 2"))
    write(tmp_path, {"submitted/own_slip/ps1/ps1.ipynb": renamed})
    summary = autograder.grade("ps1", course=tmp_path)
    assert outcome(summary) == {"early": early, "worked_round": 2, "wrong": 0, "later": 2, "own_slip": 0}
    assert len(summary.grades["early"].holds) == (0 if is_recorded else 2)
