"""Marks sheets, Canvas and nbgrader's gradebook, in Chromium. Canvas is the stand-in on the loopback interface."""

import csv
import io

import pytest
from playwright.sync_api import expect

import autograder
from autograder.lms.canvas_api import client
from autograder.lms.tables.reading import parse_table
from tests.gradebook.real_nbgrader import nbgrader_gradebook
from tests.lms.canvas_server import TOKEN, Canvas
from tests.web.pages import downloaded, file, follow, lacks, press, rows, see, send_twice, unfold
from tests.web.school import CLASS, RIGHT, notebook


def points(school, *students):
    return [school.book.grade("lab", student).points for student in students]


def read_sheet(page, sheet, marks):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(sheet[0]))
    writer.writeheader()
    writer.writerows(row | {"points": marks.get(row["student"], row["points"])} for row in sheet)
    unfold(page, "Marks sheet").get_by_label("Filled-in sheet").set_input_files(file("m.csv", text.getvalue().encode()))
    press(page, "Read the marks")


def test_a_marks_sheet_is_downloaded_shown_read_and_undone(school, visit):
    prof = visit("Prof", "/class/lab")
    unfold(prof, "Marks sheet")
    workbook = downloaded(prof, follow, "an Excel workbook").read_bytes()
    assert workbook.startswith(b"PK")
    assert "BEN-WROTE" in [row["answer"] for row in parse_table(workbook, "", {"answer": ()}, bool, "").rows]
    sheet = rows(downloaded(prof, follow, "a CSV file"))

    read_sheet(prof, sheet, {"ada": "2", "ben": "25"})
    see(prof, "m.csv, line 3: 25 is not between 0 and 3")
    lacks(prof, "--above-max")
    assert points(school, "ada", "ben") == [None, None]

    read_sheet(prof, sheet, {"ada": "2", "ben": "3"})
    see(prof, "It has 2 new marks")
    assert points(school, "ada", "ben") == [None, None]
    send_twice(prof, "Apply")
    see(prof, "Stored 2 new marks and 0 new comments. Still to mark: 0.")
    assert points(school, "ada", "ben") == [3, 7]

    read_sheet(prof, sheet, {"ben": "1"})
    see(prof, "No mark or comment was stored from m.csv.")
    see(prof, "To take this sheet's, tick")
    unfold(prof, "Marks sheet").get_by_label("Replace marks").check()
    read_sheet(prof, sheet, {"ben": "1"})
    expect(prof.locator(".moves tr", has_text="Ben Rook").locator(".number")).to_have_text(["7", "5"])
    press(prof, "Apply")
    see(prof, "Stored 1 new mark ")
    assert points(school, "ben") == [5]
    press(prof, "Undo")
    press(prof, "Undo it")
    see(prof, "is undone")
    assert points(school, "ada", "ben") == [3, 7]


@pytest.fixture
def canvas(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)  # which the web app must not use
    monkeypatch.setattr(client, "POLL_SECONDS", 0)
    canvas = Canvas()
    canvas.assignment |= {"name": "Lab", "points_possible": 7.0}
    for user, student in enumerate(CLASS, 1):
        canvas.enrol(user, f"{student.last_name}, {student.first_name}", student.id)
    yield canvas
    canvas.close()


def test_canvas_is_pulled_and_pushed_as_shown_and_its_token_is_kept_nowhere(school, visit, canvas):
    canvas.enrol(5, "Vane, Eve", "eve")
    canvas.hand_in(5, "2026-03-01T10:00:00Z", {"lab.ipynb": notebook(RIGHT)})
    prof = visit("Prof", "/class/lab")
    follow(prof, "Canvas")
    prof.get_by_label("Course's address").fill(f"{canvas.url}/assignments")
    press(prof, "Pull the work")
    see(prof, "Enter an access token.")
    prof.get_by_label("Access token").fill("stale-secret")
    press(prof, "Pull the work")
    see(prof, "the access token is wrong or has expired")
    assert "stale-secret" not in prof.content()
    prof.get_by_label("Access token").fill(TOKEN)
    assert TOKEN not in prof.evaluate("JSON.stringify(localStorage)")
    press(prof, "Pull the work")
    see(prof, "These would join the class: eve.")
    press(prof, "Apply")
    see(prof, "Lab (7002) has 1 new attempt.")
    assert school.attempts("eve") == []
    send_twice(prof, "Store and grade")
    see(prof, "Stored 1 new attempt")
    see(prof, "Grading finished")
    assert points(school, "eve") == [4]

    canvas.grade_by_hand(2, 6)
    autograder.override("lab", "ben", 3, question="essay", reason="read", course=school.course)
    follow(prof, "Canvas")
    press(prof, "Push the grades")  # with the token from before
    see(prof, "ben (6 there, 7 here). Adopt one with an override on their page")
    expect(prof.locator(".moves tr", has_text="Eve Vane").locator(".number")).to_have_text(["–", "4"])
    autograder.override("lab", "eve", 5, reason="meanwhile", course=school.course)
    press(prof, "Send to Canvas")
    see(prof, "Grades changed while the plan was shown, so nothing was sent.")
    assert canvas.writes == []
    send_twice(prof, "Send to Canvas")
    see(prof, "Canvas took 2 of 2 grades.")
    assert (canvas.scores(), len(canvas.writes)) == ({1: None, 2: 6, 3: 1, 4: None, 5: 5}, 1)

    prof.get_by_label("Replace grades").check()
    prof.get_by_label("Attach each").check()
    press(prof, "Push the grades")
    press(prof, "Send to Canvas")
    see(prof, "Canvas took 1 of 1 grade and 3 of 3 feedback pages.")
    assert canvas.scores()[2] == 7
    press(prof, "Push the grades")
    see(prof, "There is nothing to send.")
    press(prof, "Pull the work")
    press(prof, "Apply")
    see(prof, "Canvas has no new work or due dates.")

    follow(prof, "Canvas")
    prof.get_by_label("Course's address").fill(f"{canvas.store}/courses/12")
    press(prof, "Pull the work")
    see(prof, "Enter an access token.")
    assert canvas.tokens_at_store == []
    assert TOKEN not in prof.content()
    assert not any(TOKEN.encode() in each.read_bytes() for each in school.course.glob("grades.db*"))


def test_nbgraders_gradebook_is_imported_and_that_is_undone(school, visit):
    prof = visit("Prof")
    lacks(prof, "nbgrader")
    with nbgrader_gradebook(school.course / "gradebook.db") as theirs:
        theirs.add_assignment("lab", duedate="2026-10-05 23:59:00 UTC")
        theirs.add_student("eve")
    prof.reload()
    press(prof, "Import from nbgrader")
    see(prof, "These would join the class: eve.")
    assert school.book.policy("lab").due is None
    press(prof, "Apply")
    see(prof, "from gradebook.db. New due dates: 1.")
    assert school.book.policy("lab").due.day == 5 and "eve" in school.book.class_of("lab")
    press(prof, "Undo")
    press(prof, "Undo it")
    see(prof, "is undone")
    assert school.book.policy("lab").due is None and "eve" not in school.book.class_of("lab")
