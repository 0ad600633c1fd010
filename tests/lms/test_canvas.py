import json
from datetime import UTC, datetime
from fractions import Fraction

import pytest

import autograder
from autograder.errors import AutograderError
from autograder.lms.canvas_api import client
from autograder.results import Status
from tests.lms.canvas_server import SUBMISSIONS, TOKEN, Canvas

DUE = "2026-03-01T12:00:00Z"
LATE = "2026-03-02T10:00:00Z"
PAGES = {"ann": b"<p>Ann", "bo": b"<p>Bo", "cy": b"<p>Cy"}


@pytest.fixture
def canvas(course, monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "RETRY_PAUSES", (0, 0))
    monkeypatch.setattr(client, "POLL_SECONDS", 0)
    canvas = Canvas()
    for user, login in enumerate(["ann", "bo", "cy", "di", "ed"], 1):
        canvas.enrol(user, f"Lee, {login.title()}", login)
    autograder.canvas_roster(url=canvas.url, course=course.path)
    yield canvas
    canvas.close()
    assert canvas.tokens_at_store == []


@pytest.fixture
def pull(course):
    folder = course.path / "assignments/lab2"
    folder.mkdir(parents=True)
    (folder / "assignment.toml").write_text('title = "Loops"')
    (solutions := course.path / "solutions/lab2").mkdir(parents=True)
    (solutions / "reference.py").write_text("code = 1")
    (solutions / "test_lab2.py").write_text("")
    marks = {"schema_version": 3, "solution": True, "grade": False, "locked": False, "grade_id": "code"}
    cell = {"cell_type": "code", "id": "code", "source": "", "outputs": [], "metadata": {"nbgrader": marks}}
    (folder / "lab2.ipynb").write_text(
        json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [cell]})
    )
    return lambda: autograder.canvas_pull("lab2", course=course.path)


@pytest.fixture
def push(course, canvas):
    course.give({"ann": 12.5, "bo": 0, "cy": Fraction(20, 3)})
    return lambda **options: autograder.canvas_push("lab2", course=course.path, **{"confirm": True, **options})


def stored(course):
    attempts = course.book.attempts
    return {
        student: [(a.submitted_at.day, attempts.submission(a.digest).files) for a in theirs]
        for student, theirs in attempts.of("lab2").items()
    }


def test_the_roster_is_read_page_by_page_through_throttling(course, canvas):
    canvas.enrol(6, "Roe, Jr., Flo")
    canvas.refusals = [(429, "Rate Limit Exceeded"), (403, "403 Forbidden (Rate Limit Exceeded)"), None, (502, "")]
    outcome = autograder.canvas_roster(course=course.path)
    assert (len(outcome.students), outcome.joined) == (6, ["canvas-6"])
    assert course.book.students.get("canvas-6").last_name == "Roe, Jr."
    assert not any(TOKEN.encode() in file.read_bytes() for file in course.path.glob("grades.db*"))


@pytest.mark.parametrize(
    ("token", "url", "refusals", "cause"),
    [
        ("", "{url}", [], "Set CANVAS_TOKEN"),
        ("old", "{url}", [], "wrong or has expired"),
        (TOKEN, "{url}3", [], "not found"),
        (TOKEN, "{origin}", [], "not a course's address"),
        (TOKEN, "{url}", [(429, "Rate Limit Exceeded")] * 3, "rate limit is used up"),
        (TOKEN, "{url}", [(403, "no")], "allowed to grade"),
        (TOKEN, "{url}", [(200, "<html>Sign in")], "is not Canvas's"),
    ],
)
def test_errors_name_their_cause(course, canvas, monkeypatch, token, url, refusals, cause):
    monkeypatch.setenv("CANVAS_TOKEN", token)
    canvas.refusals = list(refusals)
    with pytest.raises(AutograderError, match=cause):
        autograder.canvas_roster(url=url.format(url=canvas.url, origin=canvas.origin), course=course.path)


def test_an_unencrypted_address_is_refused(canvas):
    with pytest.raises(AutograderError, match="unencrypted"):
        client.CanvasClient(
            canvas.url.replace("127.0.0.1", "127.1")
        )  # the stand-in, by a name that is not known as local


def test_a_pull_stores_each_attempt_once(course, canvas, pull):
    canvas.assignment["due_at"] = DUE
    canvas.hand_in(1, "2026-03-01T10:00:00Z", {"lab2.ipynb": b"first"})
    canvas.hand_in(1, "2026-03-02T10:00:00Z", {"lab2-1.ipynb": b"second", "data-1.csv": b"1"})
    canvas.hand_in(5, "2026-03-01T10:00:00Z", {})
    outcome = pull()
    assert (outcome.added, outcome.missing, outcome.problems) == (3, ["bo", "cy", "di", "ed"], [])
    assert stored(course) == {
        "ann": [(1, {"lab2.ipynb": b"first"}), (2, {"lab2.ipynb": b"second", "data-1.csv": b"1"})],
        "ed": [(1, {"text entry.html": b"Handed in to Canvas without a file."})],
    }
    last = course.book.attempts.of("lab2")["ann"][-1]
    assert (last.submitted_at, last.late) == (datetime(2026, 3, 2, 10, tzinfo=UTC), True)
    canvas.files.clear()
    assert (pull().added, len(stored(course)["ann"])) == (0, 2)


def test_a_file_that_cannot_be_fetched_holds_its_author_until_it_can(course, canvas, pull):
    canvas.hand_in(1, "2026-03-01T10:00:00Z", {"a.py": b"a"})
    lost, canvas.files = canvas.files, {}
    canvas.hand_in(2, "2026-03-01T10:00:00Z", {"b.py": b"b"})
    (problem,) = pull().problems
    assert problem.startswith("ann: ")
    canvas.files |= lost
    assert pull().problems == []
    assert stored(course) == {"ann": [(1, {"a.py": b"a"})], "bo": [(1, {"b.py": b"b"})]}


def test_a_push_shows_its_changes_and_asks_first(course, canvas, push):
    shown = course.run("canvas", "push", "lab2", "--dry-run")
    assert shown.stdout.splitlines()[:3] == ["ann: no grade -> 12.5", "bo: no grade -> 0", "cy: no grade -> 6.67"]
    assert course.run("canvas", "push", "lab2", input="n\n").exit_code == 1
    assert not autograder.canvas_push("lab2", course=course.path).sent
    assert canvas.writes == []
    assert "took 3 of 3" in course.run("canvas", "push", "lab2", input="y\n").stdout


@pytest.mark.parametrize("upload_status", [201, 302])
def test_a_push_is_safe_to_repeat(course, canvas, push, upload_status):
    canvas.upload_status = upload_status
    with course.book.edit("lab2") as edit:
        edit.excuse("di")
    outcome = push(pages=PAGES)
    assert (outcome.problems, outcome.attached) == ([], ["ann", "bo", "cy"])
    assert canvas.scores() == {1: 12.5, 2: 0, 3: 6.67, 4: "EX", 5: None}
    (comment,) = canvas.submissions[2]["submission_comments"]
    assert canvas.files[comment["attachments"][0]["id"]][1] == b"<p>Bo"
    canvas.writes.clear()
    assert (push(pages=PAGES | {"bo": b"<p>Bo, whose notebook printed the time"}).unchanged, canvas.writes) == (4, [])
    with course.book.edit("lab2") as edit:
        edit.comment("bo", "See me")
    assert push(pages=PAGES).attached == ["bo"]


def test_a_partly_applied_job_is_reported_and_finished_by_the_next_push(course, canvas, push):
    canvas.dropped = {2}
    outcome = push(pages=PAGES)
    assert (outcome.applied, outcome.attached) == (["ann", "cy"], ["ann", "cy"])
    assert "Couldn't find User" in outcome.problems[0]
    assert "lacks the new grade of bo" in outcome.problems[1]
    assert course.run("canvas", "push", "lab2", "--yes").exit_code == 1
    canvas.dropped = set()
    outcome = push(pages=PAGES)
    assert (outcome.applied, outcome.attached, outcome.problems) == (["bo"], ["bo"], [])


def test_a_job_that_does_not_end_is_not_called_done(canvas, push, monkeypatch):
    monkeypatch.setattr(client, "JOB_SECONDS", -1)
    outcome = push()
    assert outcome.applied == []
    assert "still queued" in outcome.problems[0]


def test_a_rejected_job_is_not_sent_twice(canvas, push):
    canvas.failing = f"{SUBMISSIONS}/update_grades"
    outcome = push()
    assert (outcome.applied, canvas.writes, len(outcome.problems)) == ([], [canvas.failing], 2)


def test_what_canvas_or_the_grader_has_not_settled_is_left_alone(course, canvas, push):
    canvas.assignment["points_possible"] = 10
    canvas.submissions[2]["excused"] = True
    del canvas.submissions[3]
    course.give({"di": Status.HELD})
    outcome = push(scale=True, missing_zero=True)
    assert canvas.scores() == {1: 6.25, 2: "EX", 4: None, 5: 0}
    assert len(outcome.problems) == 2


def test_work_that_was_never_pulled_gets_neither_a_zero_nor_an_older_grade(course, canvas, push):
    course.give({"ann": 1, "bo": 2}, at="2026-03-01T10:00Z")
    for user, day in ((1, 1), (2, 2), (4, 1)):
        canvas.hand_in(user, f"2026-03-0{day}T10:00:00Z", {"a.py": b""})
    assert len(push(missing_zero=True).problems) == 2
    assert canvas.scores() == {1: 1, 2: None, 3: 6.67, 4: None, 5: 0}


def test_a_grade_never_reaches_a_group_member_who_has_not_earned_it(canvas, push):
    canvas.set_groups(Owls=[1, 4], Larks=[2, 3])  # nobody has handed in, so no submission names its group
    canvas.grade_by_hand(4, 5.0)
    assert len(push().problems) == 2
    assert canvas.scores() == {1: None, 2: None, 3: None, 4: 5, 5: None}
    canvas.assignment["grade_group_students_individually"] = True
    assert push().applied == ["ann", "bo", "cy"]


def test_an_excused_member_does_not_hold_up_their_group(course, canvas, push):
    canvas.set_groups(Owls=[1, 4, 5])
    canvas.submissions[4]["excused"] = True
    with course.book.edit("lab2") as edit:
        edit.excuse("ed")
    assert push().problems == []
    assert canvas.scores() == {1: 12.5, 2: 0, 3: 6.67, 4: "EX", 5: "EX"}


def test_a_grade_that_moves_without_being_planned_is_reported(canvas, push):
    canvas.groups = {"Owls": [1, 4]}  # joined after the assignment's settings were read
    (problem,) = push().problems
    assert "Canvas user 4 went from none to 12.5" in problem


def test_a_grade_given_in_canvas_stays_until_told_otherwise(course, canvas, push):
    canvas.grade_by_hand(2, 3.0)
    push()
    course.give({"ann": 14, "cy": 8})
    push()
    canvas.grade_by_hand(1, 12.5)  # back to what was pushed first
    course.give({"cy": 9})
    shown = course.run("canvas", "push", "lab2", "--yes")
    assert (shown.exit_code, canvas.scores()) == (1, {1: 12.5, 2: 3, 3: 9, 4: None, 5: None})
    assert "ann (12.5 there, 14 here), bo (3 there, 0 here)" in shown.stderr
    assert course.run("canvas", "push", "lab2", "--yes", "--replace-changed").exit_code == 0
    assert canvas.scores() == {1: 14, 2: 0, 3: 9, 4: None, 5: None}


def test_a_grade_given_while_the_plan_was_shown_stays(canvas, push):
    with pytest.raises(AutograderError, match="nothing was sent"):
        push(confirm=lambda plan: canvas.grade_by_hand(1, 20.0) or True)
    assert canvas.writes == []


def test_our_own_earlier_grades_and_canvass_automatic_zero_are_replaced(course, canvas, push):
    template = "Student,ID,SIS Login ID,Section,Lab 2 (7002)\nPoints Possible,,,,20\nAnn Lee,1,ann,A,\n"
    course.export("canvas", template=course.file(template))
    canvas.grade_by_hand(1, 12.5)  # by importing that file
    canvas.set_late_policy(missing_percent=100)
    canvas.submissions[3]["entered_score"] = 0.0
    course.give({"ann": 14})
    for excused in (True, False):
        with course.book.edit("lab2") as edit:
            edit.excuse("bo", excused)
        assert push().problems == []
    assert canvas.scores() == {1: 14, 2: 0, 3: 6.67, 4: None, 5: None}


@pytest.mark.parametrize(("penalty", "expected"), [("10%", 13), (None, 10)])
def test_lateness_is_charged_once(course, canvas, push, penalty, expected):
    canvas.assignment["due_at"] = DUE
    canvas.set_late_policy(percent_a_day=25)
    canvas.hand_in(1, LATE, {"a.py": b""})
    course.give({"ann": 15}, at=LATE)
    autograder.deadline("lab2", due=DUE, timezone="UTC", penalty=penalty, course=course.path)
    for _ in range(2):
        assert (push().problems, canvas.scores()[1]) == ([], expected)


def test_an_extension_in_canvas_counts_here(course, canvas, pull):
    canvas.assignment["due_at"], canvas.due_dates = DUE, {1: "2026-03-03T12:00:00Z", 5: "2999-01-01T00:00:00Z"}
    for user in (1, 2, 3, 4):
        canvas.hand_in(user, LATE, {"a.py": b""})
    assert "is 2026-03-01 12:00" in pull().notes[0]
    autograder.deadline("lab2", due=DUE, timezone="UTC", penalty="30%", course=course.path)
    course.grade_stored(dict.fromkeys(["ann", "bo", "cy", "di"], 15))
    assert course.points() == {"ann": 15, "bo": 9, "cy": 9, "di": 9}
    canvas.due_dates[2], canvas.submissions[3]["late_policy_status"] = LATE, "extended"  # after the pull
    canvas.set_late_policy(percent_a_day=10)
    assert len(autograder.canvas_push("lab2", course=course.path).changes) == 4
    assert course.points()["bo"] == 9, "only showing the plan changed a grade"
    for _ in range(2):
        autograder.canvas_push("lab2", course=course.path, confirm=True, missing_zero=True)
        assert canvas.scores() == {1: 15, 2: 15, 3: 15, 4: 9, 5: None}
    del canvas.due_dates[1]
    pull()
    assert course.points() == {"ann": 9, "bo": 15, "cy": 15, "di": 9}


def test_canvas_does_not_charge_what_a_slip_day_has_paid(course, canvas, push):
    canvas.assignment["due_at"] = DUE
    canvas.set_late_policy(percent_a_day=25)
    canvas.hand_in(1, LATE, {"a.py": b""})
    course.give({"ann": 15}, at=LATE)
    autograder.deadline("lab2", due=DUE, timezone="UTC", penalty="10%", course=course.path)
    autograder.slip_days(1, course=course.path)
    assert (push().problems, canvas.scores()[1]) == ([], 15)


def test_points_are_not_taken_for_the_name_of_a_band(course, canvas, push):
    canvas.assignment["grading_type"], canvas.scheme = "gpa_scale", {"3.7": 93, "0": 59}
    course.give({"ann": 3.7})
    assert push().problems == []
    assert canvas.scores() == {1: 3.7, 2: 0, 3: 6.67, 4: None, 5: None}


def test_the_plan_says_when_students_will_see_their_grades(course, canvas, push):
    assert "at once" in push().visibility
    canvas.assignment["post_manually"] = True
    course.give({"ann": 1, "di": 2})
    assert push().visibility.endswith("once you post the grades in Canvas. Already posted, and so seen at once: ann.")
    assert canvas.submissions[4]["posted_at"] is None


def test_feedback_is_filed_under_the_latest_attempt(course, canvas, push):
    for at in (DUE, LATE):
        canvas.hand_in(1, at, {"a.py": b""})
    course.give({"ann": 1}, at=LATE)
    push(pages=PAGES)
    assert [comment["attempt"] for comment in canvas.submissions[1]["submission_comments"]] == [2]


def test_a_token_for_one_section_leaves_the_others_alone(course, canvas, push):
    canvas.visible = {1, 2, 4, 5}
    assert autograder.canvas_roster(course=course.path).left == []
    assert push().problems == []
    canvas.set_groups(Owls=[1, 3])
    course.give({"ann": 1})
    assert (len(push().problems), canvas.scores()[3]) == (1, None)
    canvas.visible = None
    del canvas.users[4]
    assert autograder.canvas_roster(course=course.path).left == ["ed"]


def test_capitals_in_the_address_do_not_matter(course, canvas, monkeypatch):
    monkeypatch.setenv("no_proxy", "localhost")
    url = canvas.url.replace("http://127.0.0.1", "HTTP://LocalHost")
    assert len(autograder.canvas_roster(url=url, course=course.path).students) == 5


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"published": False}, "Publish it"),
        ({"moderated_grading": True, "grades_published": False}, "moderated grading"),
        ({"points_possible": 100}, "--no-scale"),
        ({"points_possible": 0, "grading_type": "letter_grade"}, "worth no points"),
    ],
)
def test_an_assignment_that_cannot_take_the_points_is_refused(canvas, push, settings, cause):
    canvas.assignment |= settings
    with pytest.raises(AutograderError, match=cause):
        push()
    assert canvas.writes == []


@pytest.mark.parametrize(("handed_in", "is_sent"), [("2020-03-01T12:00:00Z", True), ("2999-03-01T12:00:00Z", False)])
def test_an_override_does_not_cover_work_that_canvas_got_after_it(course, canvas, push, handed_in, is_sent):
    autograder.override("lab2", "di", 0, reason="nothing came", course=course.path)
    canvas.hand_in(4, handed_in, {"lab2.py": b"code = 1"})
    assert ("di" in push().applied) == is_sent
