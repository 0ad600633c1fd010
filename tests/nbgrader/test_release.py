import json
import shutil
import zipfile

import pytest
from click.testing import CliRunner

from autograder import release
from autograder.cli import main
from autograder.course import kind_of, load_assignment
from autograder.course.notebooks import read_notebook
from autograder.course.release_record import RECORD
from autograder.errors import AutograderError
from tests.nbgrader.build import answer, cell, graded, hidden, manual, snapshot, task, text, write_course

RAN = {"outputs": [{"output_type": "stream", "name": "stdout", "text": "SECRET"}], "execution_count": 3}


@pytest.fixture
def native(tmp_path):
    files = {
        "assignments/hw/assignment.toml": "title = 'Homework'",
        "assignments/hw/hw.ipynb": [answer("def f(): raise NotImplementedError", "f") | RAN],
        "assignments/hw/data/x.csv": "1",
        "assignments/hw/__pycache__/x.pyc": "SECRET",
        "assignments/hw/.ipynb_checkpoints/hw-checkpoint.ipynb": "SECRET",
        "solutions/hw/reference.py": "SECRET",
    }
    return write_course(tmp_path / "course", files)


def test_a_native_release_is_the_assignment_without_outputs_or_caches(native):
    (made,) = release(course=native)
    files = snapshot(made.folder)
    assert set(files) == {"assignment.toml", "hw.ipynb", "data/x.csv", RECORD}
    assert b"SECRET" not in b"".join(files.values())
    with zipfile.ZipFile(made.archive) as archive:
        assert {name.removeprefix("hw/"): archive.read(name) for name in archive.namelist()} == files


def test_a_copy_of_the_course_can_check_and_renew_its_release(native, tmp_path, monkeypatch):
    release(course=native)
    monkeypatch.chdir(shutil.copytree(native, tmp_path / "clone"))
    assert CliRunner().invoke(main, ["release", "--check"]).exit_code == 0
    (tmp_path / "clone/assignments/hw/data/x.csv").rename("assignments/hw/y.csv")
    stale = CliRunner().invoke(main, ["release", "--check"])
    assert stale.exit_code == 1 and all(name in stale.stdout for name in ("x.csv", "y.csv", "hw.zip"))
    assert CliRunner().invoke(main, ["release", "hw"]).exit_code == 0
    assert set(snapshot(tmp_path / "clone/release/hw")) == {"assignment.toml", "hw.ipynb", "y.csv", RECORD}
    assert CliRunner().invoke(main, ["release", "--check"]).exit_code == 0


def test_a_solution_region_in_a_native_template_is_refused(native):
    write_course(native, {"assignments/hw/hw.ipynb": [answer("### BEGIN SOLUTION\nf = 1\n### END SOLUTION", "f")]})
    with pytest.raises(AutograderError, match=r"cell 1 \(f\).*released as it is"):
        release(course=native)
    assert not (native / "release").exists()


def test_a_gradebook_among_the_assignments_files_is_refused(native):
    write_course(native, {"assignments/hw/grades.db": "SECRET"})
    with pytest.raises(AutograderError, match="students would get this gradebook"):
        release(course=native)


def test_an_nbgrader_release_holds_no_secret_and_matches_the_loader(tmp_path):
    old_schema = {"metadata": {"nbgrader": {"grade": True, "grade_id": "q", "points": "2"}}}
    cells = [
        answer("def f():\n    ### BEGIN SOLUTION\n    return 'SECRET'\n    ### END SOLUTION", "f") | RAN,
        cell("assert f()\n" + hidden("assert f() == 'SECRET'")) | old_schema,
        manual("![](attachment:a.png)", "why") | {"attachments": {"a.png": {"image/png": "SECRET"}}},
        task("Draw.\nBEGIN MARK SCHEME\nSECRET\nEND MARK SCHEME", "draw"),
    ]
    files = {
        "source/ps1/a.ipynb": cells,
        "source/ps1/a.md": "SECRET",
        "source/ps1/x.csv": "1",
        "gradebook.db": "theirs",
    }
    write_course(tmp_path, files | {"top.ipynb": [text("Name:")]}, "c.IncludeHeaderFooter.header = 'top.ipynb'")
    before = snapshot(tmp_path)
    released = snapshot(release("ps1", course=tmp_path)[0].folder)
    assert set(released) == {"a.ipynb", "x.csv", RECORD} and b"SECRET" not in released["a.ipynb"] + released[RECORD]
    expected = [each.source for each in load_assignment(tmp_path, "ps1").templates[0].cells]
    assert [each.source for each in read_notebook(released["a.ipynb"], "a")] == expected
    assert {
        name: data
        for name, data in snapshot(tmp_path).items()
        if not name.startswith(("release/", "solutions/ps1/.released/"))
    } == before


def test_cells_without_ids_give_the_same_release_each_time(tmp_path):
    cells = [text("a"), text("b") | {"id": "twice"}, text("c") | {"id": "twice"}]
    document = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    release(course=write_course(tmp_path, {"source/ps1/a.ipynb": json.dumps(document)}))
    assert release(course=tmp_path, check=True)[0].stale == []


def test_nbgraders_own_release_is_left_alone(tmp_path):
    write_course(tmp_path, {"source/ps1/a.ipynb": [answer("x = 1", "x")], "release/ps1/a.ipynb": "theirs"})
    with pytest.raises(AutograderError, match="--out"):
        release(course=tmp_path)
    assert snapshot(tmp_path / "release") == {"ps1/a.ipynb": b"theirs"}
    assert release(course=tmp_path, out=tmp_path / "ours")[0].archive.is_file()


@pytest.mark.parametrize(
    "faulty",
    [
        graded("### BEGIN HIDDEN TEST\nassert x\n### END HIDDEN TESTS", "q"),
        graded("### BEGIN HIDDEN TEST\nassert x\n### END HIDDEN TEST", "q"),
        graded("# begin hidden tests\nassert x\n# end hidden tests", "q"),
        graded("# Begin hidden tests for part b\nassert x", "q"),
        graded("### BEGIN  HIDDEN_TESTS ###\nassert x", "q"),
        graded("### START HIDDEN\nassert x\n### STOP HIDDEN", "q"),
        graded("assert x\n### END HIDDEN TESTS", "q"),
        graded("### BEGIN HIDDEN TESTS\nassert x", "q"),
        graded("### BEGIN HIDDEN TESTS\n" + hidden("assert x"), "q"),
        answer("# BEGIN SOLUTION\nx = 1\n# END SOLUTION\n# BEGN SOLUTION\ny = 2\n# END SOLUTON", "q"),
        cell("### BEGIN SOLUTION\nx = 1\n### END SOLUTION"),
        cell("### Begin Solution\nx = 1\n### End Solution"),
        cell(hidden("assert x")),
        task("Draw.\n=== BEGIN MARKING SCHEME ===\nAxes\n=== END MARKING SCHEME ===", "q"),
        graded("assert x", "first"),
    ],
    ids=lambda faulty: faulty["source"][:30],
)
def test_a_leak_or_a_repeated_id_is_refused_by_cell(tmp_path, faulty):
    write_course(tmp_path, {"source/ps1/a.ipynb": [answer("x = 1", "first"), faulty]})
    with pytest.raises(AutograderError, match=r"a\.ipynb, cell 2"):
        release(course=tmp_path)
    assert not (tmp_path / "release").exists()


def test_ordinary_words_and_harmless_slips_are_not_leaks(tmp_path):
    cells = [
        text("## Solution\nBegin your solution below.\n\n**Hidden tests**"),
        graded("# hidden tests follow\n# Begin tests\nbegin_solution = 1\n" + hidden("assert x"), "q"),
        answer("### BEGIN SOLUTON\nx = 1\n### END SOLUTION", "replaced_whole"),
        answer("### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n\n### END SOLUTION", "closed_twice"),
    ]
    assert kind_of(write_course(tmp_path, {"source/ps1/a.ipynb": cells})).release_faults("ps1") == []
