"""The mistakes of someone who uses the commands for the first time."""

import zipfile
from datetime import UTC, date, datetime

import pytest

import autograder
from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from tests.batch.lab import RIGHT, TESTS, hand_in, notebook, write, write_course
from tests.gradebook.real_nbgrader import nbgrader_gradebook

CANVAS = ["byronada_4101_900311_lab.ipynb", "linwei_LATE_4103_900340_lab.ipynb"]


@pytest.fixture(autouse=True)
def course(tmp_path):
    return write_course(tmp_path)


def test_a_download_given_as_a_folder_adds_no_students(course, run):
    (course / "submitted").mkdir()
    with zipfile.ZipFile(course / "submitted/submissions.zip", "w") as archive:
        for name in CANVAS:
            archive.writestr(name, notebook(RIGHT))
    assert "Name it instead of its folder" in run("grade", "lab", code=1)
    assert "is the course, not its submissions" in run("grade", "lab", ".", code=2)
    with Gradebook(course) as book:
        assert not book.students.all()


def test_an_empty_folder_needs_the_instructor_unless_it_is_a_regrade(course, run):
    (course / "submitted").mkdir()
    assert "submitted holds no submissions" in run("grade", "lab", code=1)
    write(course / "handed/team_1_2_b/lab.py", RIGHT)
    run("grade", "lab", "handed")
    assert "no submissions" not in run("grade", "lab")
    assert "submitted holds no submissions" in run("grade", "lab", "submitted", code=1)


def test_no_gradebook_is_started_outside_a_course(course, run):
    inside = course / "assignments/lab"
    write(course / "class.csv", "id\nada\n")
    with nbgrader_gradebook(course / "gradebook.db") as theirs:
        theirs.add_student("ada")
    assert "is not a course" in run("-C", inside, "roster", course / "class.csv", code=1)
    assert "is not a course" in run("-C", inside, "import", course / "gradebook.db", code=1)
    assert "is not a course" in run("-C", inside, "canvas", "roster", code=1)
    assert not (inside / "grades.db").exists()


def test_the_folder_may_be_named_after_the_command(course, run):
    write(write_course(course / "other course") / "class.csv", "id\nada\n")
    run("roster", "class.csv", "-C", "other course")
    assert [student.id for student in autograder.roster(course=course / "other course").students] == ["ada"]


def test_python_takes_the_values_that_people_have_at_hand(course):
    hand_in(course, **{"4101": RIGHT, "ada": RIGHT})
    autograder.grade("lab", course=course)
    set_to = autograder.deadline("lab", due=date(2026, 10, 5), timezone="UTC", course=course)
    assert set_to.policy.due == datetime(2026, 10, 5, 23, 59, 59, tzinfo=UTC)
    assert autograder.override("lab", 4101, 3, reason="agreed", course=course).after.points == 3
    assert list(autograder.feedback("lab", students="ada", course=course).pages) == ["ada"]
    with pytest.raises(AutograderError, match="not a length of time"):
        autograder.extend("lab", "ada", by=2, reason="ill", course=course)
    with pytest.raises(AutograderError, match="`autograder roster` lists the class"):
        autograder.history("lab", "nobody", course=course)
    for write_sheet in (autograder.export, autograder.export_marks):
        with pytest.raises(AutograderError, match="does not write .xls files"):
            write_sheet("lab", out=course / "sheet.xls", course=course)


def test_a_refusal_by_the_system_names_the_file(course, run, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied", "assignments/week2")

    monkeypatch.setattr("autograder.authoring.scaffold.new", refuse)
    assert run("new", "week2", code=1) == "Error: assignments/week2: Permission denied.\n"


def test_a_wrongly_mended_test_shows_as_held_and_not_as_a_zero(course, run):
    hand_in(course, ada=RIGHT)
    run("grade", "lab")
    write(course / "solutions/lab/test_lab.py", TESTS.replace("2 * x", "3 * x"))
    assert "ada  4 -> held  double 4 -> none" in run("grade", "lab", code=1)
    assert "ada  held -> 4" in run("undo", "lab")
