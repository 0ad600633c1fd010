"""Real Otter is the oracle, through the command that instructors use."""

import json
from pathlib import Path

import pytest

from autograder import compare
from tests.grading.courses import cell, write
from tests.nbgrader.build import snapshot
from tests.otter.build import MASTER, case, question, student, write_master

OTTER = Path(__file__).parents[2] / "build" / "otter" / "bin" / "python"


@pytest.mark.skipif(not OTTER.exists(), reason="needs `make install-otter`")
def test_scores_agree_except_for_a_listed_departure(tmp_path):
    cells = [
        cell("import random"),
        *question("q1", "x = random.randrange(100) # SOLUTION", case("x", "81", hidden=True), points=2),
        *question("q2", "x = 3 # SOLUTION", case("x > 0", "True"), case("x", "3", hidden=True), points=[1, 2]),
        *question("q3", "y = 4 # SOLUTION", case("y", "4")),
    ]
    course = write_master(tmp_path / "course", cells, "generate: {seed: 42, token: TOKEN-1, course_id: 1}")
    work = student(course, ["x = random.randrange(100)", "x = 2", "oops\ny = 4"])
    write(course / "in" / "ada", {"renamed.ipynb": work["ps1.ipynb"]})
    before = snapshot(course)
    found = compare(MASTER, course / "in", course=course, work=tmp_path / "work", python=OTTER)
    assert (found.scores, found.checks, found.unsealed) == (3, 4, {})
    assert [(each.question, each.theirs, each.ours, each.cause) for each in found.differences] == [
        ("q3", 0, 1, "an answer's cell goes on after a line that fails")
    ]
    kept = json.loads((tmp_path / "work" / "ps1-real" / "scores.json").read_text())
    assert [each["points"] for each in kept["scores"]] == [2, 1, 0]
    assert snapshot(course) == before
    assert not [path for path, data in snapshot(tmp_path / "work").items() if b"TOKEN-1" in data]
