"""What an instructor changes after grading has begun."""

import csv
import io
import json
import os
import sys
from fractions import Fraction

import pytest

import autograder
from autograder.batch.grade import apply_grading
from autograder.batch.waiting import is_out_of_date
from autograder.course import load_assignment
from autograder.course.model import Role
from autograder.gradebook.plans import PlanOutdated
from autograder.grading.answer_digest import answer_digest, is_same_answer
from autograder.grading.fingerprint import fingerprint
from autograder.intake.model import Cell, Notebook, Work
from tests.batch.lab import HALF, RIGHT, TESTS, WRONG, hand_in, notebook, write, write_course
from tests.gradebook.records import outline, record, result


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hand_in(write_course(tmp_path), ada=RIGHT, bob=HALF)
    return tmp_path


def points(book, name="lab"):
    return {student: grade.points for student, grade in book.grades(name).items()}


def test_a_regrade_is_shown_before_it_counts_and_is_run_only_once(course, book):
    autograder.grade("lab", jobs=1)
    write(course / "solutions/lab/test_lab.py", TESTS.replace("[2, 5]", "[2, 0]"))
    hand_in(course, cy=WRONG)
    assert is_out_of_date(book, load_assignment(course, "lab"))
    declined = autograder.grade("lab", jobs=1, confirm=lambda plan: False)
    assert [(move.student, move.before, move.after) for move in declined.moves] == [("bob", 2, 4), ("cy", None, 2)]
    assert (points(book), declined.graded) == ({"ada": 4, "bob": 2}, 3)
    autograder.override("lab", "bob", 1, reason="meanwhile")
    with pytest.raises(PlanOutdated):
        apply_grading(book, declined)
    applied = autograder.grade("lab", confirm=lambda plan: True)
    assert (points(book), applied.graded) == ({"ada": 4, "bob": 1, "cy": 2}, 0)
    assert not is_out_of_date(book, load_assignment(course, "lab"))
    autograder.undo(change=applied.change)
    assert points(book) == {"ada": 4, "bob": 1}


def test_a_rubric_that_grade_read_is_what_undo_takes_back(course, book):
    write(course / "submitted/ada/lab/lab.ipynb", notebook(RIGHT, "Because."))
    autograder.grade("lab", jobs=1)
    with book.edit("lab") as edit:
        edit.mark("ada", "essay", items=[1])
    rubric = course / "solutions/lab/rubric.toml"
    write(rubric, rubric.read_text().replace("2", "1"))
    assert [move.after for move in autograder.grade("lab").moves] == [5]
    autograder.undo("lab")
    assert points(book) == {"ada": 6, "bob": 2}


def with_figure(essay, png):
    cells = json.loads(notebook(RIGHT, essay))
    cells["cells"][0]["outputs"] = [{"output_type": "display_data", "metadata": {}, "data": {"image/png": png}}]
    return json.dumps(cells)


def test_marks_and_pages_follow_what_was_handed_in(course, book, run):
    first = with_figure("See above.", "AAAA")
    for student in ("ada", "bob", "cy"):
        write(course / f"submitted/{student}/lab/lab.ipynb", first)
    autograder.grade("lab", jobs=1)
    with book.edit("lab") as edit:
        for student in ("ada", "bob", "cy"):
            edit.mark(student, "essay", items=[1])
    write(course / "again/ada.ipynb", with_figure("See above.", "BBBB"))
    write(course / "again/bob.ipynb", with_figure("YOUR ANSWER HERE", "AAAA"))
    write(course / "again/cy.ipynb", first.replace("2 * x", "x + x"))
    autograder.grade("lab", "again", jobs=1)
    assert points(book) == {"ada": None, "bob": 4, "cy": 6}
    autograder.feedback("lab", out="pages", run=False)
    assert "Feedback pages removed" in run("undo", "lab")
    assert (points(book), list(course.glob("pages/*/*"))) == ({"ada": 6, "bob": 6, "cy": 6}, [])


def test_a_regrade_that_is_cut_short_exports_no_old_points(course, book):
    def interrupt(done, total):
        if done == 1:
            raise KeyboardInterrupt

    autograder.grade("lab", jobs=1)
    write(course / "solutions/lab/test_lab.py", TESTS.replace("[2, 5]", "[2, 0]"))
    with pytest.raises(KeyboardInterrupt):
        autograder.grade("lab", jobs=1, progress=interrupt)
    rows = csv.DictReader(io.StringIO(autograder.export("lab").data.decode("utf-8-sig")))
    assert sorted(row["points"] for row in rows if row["question"] == "double") == ["", "4"]


def rename_folders(course, old, new):
    for path in sorted(course.glob(f"[as]*/**/{old}*"), reverse=True):
        path.rename(path.with_name(path.name.replace(old, new)))


@pytest.mark.parametrize("title", ["Doubling", "Another title"])
def test_a_renamed_assignment_keeps_its_marks_and_deadline(course, book, title):
    write(course / "submitted/ada/lab/lab.ipynb", notebook(RIGHT, "Because."))
    write(course / "submitted/ada/lab/timestamp.txt", "2026-10-06 12:00:00 UTC")
    autograder.deadline("lab", due="2026-10-05", timezone="UTC", penalty=50)
    autograder.grade("lab", jobs=1)
    with book.edit("lab") as edit:
        edit.mark("ada", "essay", items=[1])
    rename_folders(course, "lab", "week1")
    write(course / "assignments/week1/assignment.toml", f'title = "{title}"\ntime_limit = 1')
    summary = autograder.grade("week1", jobs=1)
    assert (points(book, "week1"), book.assignments()) == ({"ada": 3, "bob": 2}, ["week1"])
    assert "lab was renamed to week1" in summary.notes[-1]
    assert len(list(course.glob("grades.db.before-rename-*"))) == 1


def test_records_are_not_taken_over_on_weak_evidence(course, book, run):
    record(book, outline("old", double=4, essay=2, manual=["essay"]), {"cy": result(double=1, essay="text")})
    with book.edit("old") as edit:
        edit.override("cy", Fraction(5))
    assert "autograder rename old lab" in run("grade", "lab", "-j", 1, code=1)
    assert points(book, "old")["cy"] == 5
    assert "The course must have" in run("rename", "old", "nowhere", code=1)
    run("rename", "old", "lab")
    assert (points(book)["cy"], book.mentions("old")) == (5, False)


@pytest.mark.parametrize("reached_by", ["PYTHONPATH", "a .pth file", "a copy in site-packages", "an installed copy"])
def test_a_helper_outside_the_course_is_part_of_the_tests(course, tmp_path_factory, monkeypatch, reached_by):
    packages, shared = tmp_path_factory.mktemp("python") / "site-packages", tmp_path_factory.mktemp("shared")
    write(packages / "shared.pth", str(shared) if reached_by == "a .pth file" else "import os")
    if reached_by == "an installed copy":
        write(packages / "kit-1.dist-info/RECORD", "checks.py,,\nkit/cases.json,,")
        write(packages / "kit-1.dist-info/direct_url.json", '{"url": "file:///kit", "dir_info": {}}')
    monkeypatch.setattr(sys, "path", [*sys.path, str(packages)])
    monkeypatch.setenv("PYTHONPATH", str(shared) if reached_by == "PYTHONPATH" else "")
    folder, assignment, seen = packages if "copy" in reached_by else shared, load_assignment(course, "lab"), []
    for name, text in [("checks.py", "A = 1"), ("checks.py", "A = 2"), ("kit/cases.json", json.dumps([1]))]:
        write(folder / name, text)
        seen.append(fingerprint(assignment).split(".")[0])
    write(folder / "__pycache__/checks.pyc", "")
    os.utime(folder / "checks.py", (1, 1))
    assert len(set(seen)) == 3 and fingerprint(assignment).startswith(seen[-1])


def digest(*, is_task=False, kind="markdown", above="A", own=None, picture=b"A", code="x = 1", data=b"A", count=1):
    def figure(content):
        shown = {"image/png": content, "text/plain": f"<Figure at 0x{count}>"}
        return [{"output_type": "execute_result", "execution_count": count, "data": shown}] if content else []

    cells = [
        Cell(code, "code", Role.ANSWER, question="other", outputs=figure(above)),
        Cell("See ![](img/my%20plot.png)", kind, Role.ANSWER, question="essay", outputs=figure(own)),
    ]
    work = Work([Notebook("lab.ipynb", cells)], {"img/my plot.png": picture, "data.csv": data})
    return answer_digest(cells[1].source, work, "essay", manual=True, is_task=is_task)


@pytest.mark.parametrize(
    ("both", "change", "is_same"),
    [
        ({}, {"above": "B"}, False),
        ({}, {"picture": b"B"}, False),
        ({"kind": "code", "own": "A"}, {"own": "B"}, False),
        ({"kind": "code"}, {"code": "x = 2"}, False),
        ({"is_task": True}, {"code": "x = 2"}, False),
        ({"is_task": True}, {"data": b"B"}, False),
        ({}, {"code": "x = 2", "data": b"B"}, True),
        ({"kind": "code", "own": "A"}, {"count": 7}, True),
        ({"is_task": True}, {"count": 7}, True),
    ],
)
def test_a_mark_is_for_all_that_the_marker_was_shown(both, change, is_same):
    assert is_same_answer(digest(**both), digest(**both | change), is_newer_work=True) == is_same


def test_a_mark_from_the_last_release_covers_the_work_of_its_time():
    old = digest().partition("+")[0]
    assert [is_same_answer(old, digest(), is_newer_work=newer) for newer in (False, True)] == [True, False]
