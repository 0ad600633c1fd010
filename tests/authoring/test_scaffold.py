import json

import nbformat
import pytest
from click.testing import CliRunner

import autograder
from autograder.cli import main
from autograder.course import load_assignment
from tests.nbgrader.build import snapshot, text, write_course


def test_init_keeps_the_files_that_are_there(tmp_path):
    (tmp_path / "README.md").write_text("Mine.")
    (tmp_path / ".gitignore").write_text("mine")
    result = CliRunner().invoke(main, ["init", str(tmp_path)])
    assert result.exit_code == 0 and "Your .gitignore was kept" in result.stderr
    assert [(tmp_path / name).read_text() for name in ("README.md", ".gitignore")] == ["Mine.", "mine"]


def test_new_names_everything_after_the_assignment(course):
    autograder.new("übung-2")
    assignment = load_assignment(course, "übung-2")
    assert assignment.title == "Übung 2"
    assert list(assignment.hidden_tests) == ["test_übung-2.py"]
    nbformat.validate(json.loads(assignment.blank["übung-2.ipynb"]))


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (["init"], 1),
        *((["new", name], 1) for name in ("example", "EXAMPLE")),
        *((["new", name], 2) for name in ("../up", "a b", "")),
    ],
)
def test_a_refusal_writes_nothing(course, call, status):
    before = snapshot(course)
    result = CliRunner().invoke(main, call)
    assert result.exit_code == status and result.stderr.startswith("Error: ")
    assert snapshot(course) == before


def test_an_nbgrader_course_is_not_hidden_behind_a_new_one(tmp_path):
    with pytest.raises(autograder.AutograderError, match="is not a course"):
        autograder.new("ps2", course=tmp_path)
    write_course(tmp_path, {"source/ps1/p.ipynb": [text("Hello")]})
    for start in (lambda: autograder.init(tmp_path), lambda: autograder.new("ps2", course=tmp_path)):
        with pytest.raises(autograder.AutograderError, match="is an nbgrader course"):
            start()
