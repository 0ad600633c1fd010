"""Show, apply, undo."""

import os
import pty
import subprocess
import sys
from fractions import Fraction

import pytest

import autograder
from autograder.errors import AutograderError
from autograder.files import write_files
from autograder.gradebook import plans
from autograder.gradebook.book import Gradebook
from autograder.gradebook.feedback_files import remember_folder
from autograder.gradebook.model import HandIn, Student
from autograder.gradebook.store.journal import PlanKind
from autograder.intake.model import Submission
from tests.gradebook.records import outline, record, result

LAB = outline(code=6, essay=4, manual=["essay"])
LATE = {"due": "2026-10-05", "timezone": "UTC", "penalty": 10}


@pytest.fixture(autouse=True)
def graded(book):
    book.students.put([Student(id, on_roster=True) for id in ("ada", "bob")])
    record(book, LAB, {"ada": result(code=6, essay="a"), "bob": result(code=3, essay="b")}, at="2026-10-06T12:00Z")
    with book.edit("lab") as edit:
        item = edit.rubric_item("essay", None, Fraction(2), "Says why")
        for student in ("ada", "bob"):
            edit.mark(student, "essay", items=[item])


def points(book):
    return {student: grade.points for student, grade in book.grades("lab").items()}


def moved(moves):
    return [(move.student, move.before, move.after) for move in moves]


def test_a_deadline_is_shown_applied_and_undone(run, book):
    change = ["deadline", "lab", "--due", "2026-10-05", "--timezone", "UTC", "--penalty", "10"]
    assert "ada  8 -> 7 (-1)" in run(*change, "--dry-run")
    assert (points(book), book.journal.all()) == ({"ada": 8, "bob": 5}, [])
    assert "undo --change 1" in run(*change)
    run("deadline", "lab", "--penalty", "20")
    assert "prof changed the policy (penalty)" in run("undo", "--list")
    assert "Undo change 2 first" in run("undo", "--change", 1, code=1)
    assert "ada  6 -> 7" in run("undo", "--change", 2)
    run("undo", "lab", "--change", 1)
    assert (points(book), book.policy("lab").due) == ({"ada": 8, "bob": 5}, None)
    assert "undone already" in run("undo", "--change", 1, code=1)


@pytest.mark.parametrize(("answer", "code", "expected"), [("y", 0, 7), ("n", 1, 8)])
def test_a_person_at_a_terminal_is_asked(book, tmp_path, answer, code, expected):
    ours, theirs = pty.openpty()
    options = [text for name, value in LATE.items() for text in (f"--{name}", str(value))]
    os.write(ours, f"{answer}\n".encode())
    command = [sys.executable, "-m", "autograder", "deadline", "lab", *options]
    done = subprocess.run(command, cwd=tmp_path, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE)
    shown = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert ("ada  8 -> 7" in shown, done.returncode, points(book)["ada"]) == (True, code, expected)


def test_what_was_not_shown_is_not_applied(book, tmp_path):
    plan = autograder.deadline("lab", **LATE, dry_run=True, course=tmp_path).plan
    autograder.extend("lab", "bob", by="2d", reason="ill", course=tmp_path)
    with pytest.raises(plans.PlanOutdated):
        plans.apply(book, plan.action, plan.token)
    assert book.policy("lab").due is None
    assert moved(plans.apply(book, plan.action, plans.preview(book, plan.action).token).moves) == [("ada", 8, 7)]


def test_undoing_a_rubric_change_keeps_the_marks_that_used_its_new_item(book):
    def change(book):
        with book.edit("lab", []) as edit:
            edit.rubric_item("essay", 1, Fraction(1))
            return edit.rubric_item("essay", None, Fraction(3), "Gives an example")

    plan = plans.apply(book, plans.Action(PlanKind.RUBRIC, "lab", "changed the rubric", change))
    assert moved(plan.moves) == [("ada", 8, 7), ("bob", 5, 4)]
    with book.edit("lab") as edit:
        edit.mark("bob", "essay", items=[plan.outcome])
    plans.apply(book, plans.undoing(book, plan.id))
    assert points(book) == {"ada": 8, "bob": 6}


def test_undoing_a_class_list_restores_people_aliases_and_files(book):
    def state():
        return book.students.all(), book.students.aliases(), book.documents.get("list"), points(book)

    def read(book):
        book.students.put([Student("ada", enrolled=False, on_roster=True), Student("cy", on_roster=True)])
        book.students.set_aliases({("canvas", "1"): "bob", ("canvas", "3"): "cy"})
        book.documents.put("list", b"new")
        book.attempts.withdraw("lab", book.attempts.of("lab")["bob"])

    book.students.set_aliases({("canvas", "1"): "ada"})
    book.documents.put("list", b"old")
    before, action = state(), plans.Action(PlanKind.CLASS_LIST, "", "read a list", read)
    shown = plans.preview(book, action)
    assert (shown.joined, shown.left, shown.needs_consent, state()) == (["cy"], ["ada"], True, before)
    plans.apply(book, plans.undoing(book, plans.apply(book, action, shown.token).id))
    assert state() == before


def test_an_action_that_fails_half_way_leaves_nothing(book):
    def fail(book):
        book.attempts.add("lab", HandIn(Submission("cy", {"a.py": b""})))
        raise AutograderError("no")

    with pytest.raises(AutograderError):
        plans.apply(book, plans.Action(PlanKind.DOWNLOAD, "lab", "read a download", fail))
    assert (list(points(book)), book.journal.all()) == (["ada", "bob"], [])


def test_undo_removes_the_pages_that_show_work_which_is_no_longer_theirs(book, tmp_path):
    record(book, LAB, {"bob": result(code=3, essay="b"), "cy": result(code=1, essay="c")})
    folders = [tmp_path / "feedback", tmp_path / "elsewhere"]
    for folder in folders:
        write_files(folder, {f"{student}/lab.html": b"page" for student in ("ada", "bob", "cy")})
        remember_folder(book, folder)
    autograder.undo("lab", course=tmp_path)
    assert [page.parent.name for folder in folders for page in folder.glob("*/*.html")] == ["ada", "ada"]


def test_a_backup_holds_what_is_still_in_the_side_file_and_overwrites_nothing(run, book, tmp_path):
    assert (tmp_path / "grades.db-wal").stat().st_size
    run("backup", "copy/grades.db")
    assert [(file.name, file.stat().st_mode & 0o777) for file in (tmp_path / "copy").iterdir()] == [
        ("grades.db", 0o600)
    ]
    with Gradebook(tmp_path / "copy") as copy:
        assert points(copy) == {"ada": 8, "bob": 5}
    for taken in ("copy/grades.db", "grades.db"):
        assert "will not be overwritten" in run("backup", taken, code=1)


def test_a_merge_is_backed_up_once_and_only_when_it_happens(book, tmp_path):
    def merge(book):
        book.students.merge("ada", "ada2")
        book.students.merge("bob", "bob2")

    action = plans.Action(PlanKind.CLASS_LIST, "", "merged", merge)
    plans.preview(book, action)
    assert not list(tmp_path.glob("*.bak"))
    notes = plans.apply(book, plans.undoing(book, plans.apply(book, action).id)).outcome
    assert ("ada stays merged into ada2" in notes[0], points(book)) == (True, {"ada2": 8, "bob2": 5})
    assert all(student.enrolled for student in book.students.all().values())
    [backup] = tmp_path.glob("grades.db.before-merge-*.bak")
    (tmp_path / "old").mkdir()
    backup.rename(tmp_path / "old/grades.db")
    with Gradebook(tmp_path / "old") as old:
        assert points(old) == {"ada": 8, "bob": 5}
