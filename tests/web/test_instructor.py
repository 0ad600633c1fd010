import io
import re
from datetime import UTC, datetime

import autograder
from autograder.gradebook.model import Student
from autograder.web.store.stages import stage_of
from tests.web.school import CLASS, HALF, HIDDEN, RIGHT, eventually, notebook, open_school


def test_the_deadline_form_sets_and_clears_the_policy(idle_school):
    school, prof = idle_school, idle_school.instructor()
    form = {"due": "2031-07-01T18:00", "timezone": "Europe/Berlin", "penalty": "10", "cutoff": "36h", "count": "best"}
    prof.post("/class/lab/deadline", **form)
    page = prof.text("/class/lab")
    policy = school.book.policy("lab")
    assert (policy.due, policy.penalty, policy.count) == (datetime(2031, 7, 1, 16, tzinfo=UTC), 10, "best")
    assert 'value="2031-07-01T18:00:00"' in page and 'value="1d 12h"' in page
    prof.post("/class/lab/deadline", **form | {"due": "2031-07-01T18:00:00", "cutoff": "1d 12h"})
    assert "is not a time zone" in prof.said("/class/lab/deadline", **form | {"timezone": "Mars"})
    assert school.book.policy("lab") == policy
    prof.post("/class/lab/student/extend?id=ada", until="2031-07-02T18:00", reason="ill")
    assert school.book.policy("lab", "ada").due == datetime(2031, 7, 2, 16, tzinfo=UTC)
    prof.post("/class/lab/deadline")
    assert school.book.policy("lab").due is None


def test_overrides_and_excusals_are_signed_and_can_be_withdrawn_whatever_the_id(idle_school):
    school, prof, odd = idle_school, idle_school.instructor(), "../<i>x y"
    school.book.students.put([Student(odd)])
    path = "/class/lab/student/{}?id=../%3Ci%3Ex+y"
    assert "needs a reason" in prof.said(path.format("override"), points="5")
    page = prof.said(path.format("override"), points="5", reason="oral exam")
    assert "oral exam" in page and "<i>" not in page + prof.text("/class/lab") + prof.text("/people/")
    assert (school.book.grade("lab", odd).points, school.book.grade("lab", odd).override.who) == (5, "Prof")
    prof.post(path.format("withdraw") + "&kind=override")
    prof.post(path.format("excuse"), reason="ill")
    assert school.book.grade("lab", odd).status == "excused"
    prof.post(path.format("withdraw") + "&kind=excusal")
    assert school.book.grade("lab", odd).status == "missing"


def test_nothing_ungraded_is_published_and_nothing_broken_is_opened(idle_school):
    school, prof = idle_school, idle_school.instructor()
    assert "has not been graded" in prof.said("/class/next/stage", stage="published")
    (school.course / "assignments/next/assignment.toml").write_text("title =")
    assert "not valid TOML" in prof.said("/class/next/stage", stage="open")
    assert stage_of(school.book, "next") == "hidden"


def test_a_class_list_is_read_and_a_bad_one_is_named(idle_school):
    prof = idle_school.instructor()
    listed = "Username;First name;Last name\r\nada;Ada;Quill\r\nzoe;Zoë;Vale\r\n".encode("utf-16")
    prof.agree("/people/roster", "Apply", roster=(io.BytesIO(listed), "../class.csv"), covers="all")
    page = prof.text("/people/")
    assert "Zoë Vale" in page and page.count("Dropped") == 3
    refusal = prof.post("/people/roster", roster=(io.BytesIO(b"\0\1"), "photo.csv"))
    assert refusal.status_code == 409 and "photo.csv" in refusal.text and "autograder-" not in refusal.text


def test_messages_name_the_apps_controls_and_no_options(idle_school):
    prof, export = idle_school.instructor(), "/class/lab/export?format=canvas"
    listed = b"Student,ID,SIS Login ID,Section,Quiz (7)\nPoints Possible,,,,20\n"
    listed += b"".join(f'"{s.last_name}, {s.first_name}",{n},{s.id},A,\n'.encode() for n, s in enumerate(CLASS, 1))
    pages = {
        "“Allow more than the maximum”": prof.said("/class/lab/student/override?id=ada", points="99", reason="x"),
        "“Deadline”": prof.said("/class/lab/student/extend?id=ada", until="2031-07-02T18:00", reason="x"),
        "Press “Grade”": prof.said("/class/next/stage", stage="published"),
        "“Read the list”": prof.get(export).text,
    }
    prof.post("/people/roster", roster=(io.BytesIO(listed), "canvas.csv"))
    pages |= {
        "“LMS column”": prof.get(export).text,
        "“Give 0 in the LMS”": prof.text(f"{export}&column=Quiz&scale=keep"),
    }
    for control, page in pages.items():
        assert control in page and not re.search(r" --\w", re.sub(r"`.*?` \(in a terminal", "", page))
    prof.post("/class/lab/student/override?id=ada", points="3.5", reason="x")
    assert b",50" in prof.get(f"{export}&column=Quiz&out_of=100&download=1").data


def test_a_bad_zip_is_reported_and_changes_nothing(school):
    prof, before = school.instructor(), school.book.grades("lab")
    prof.post("/class/lab/grade", download=(io.BytesIO(b"PK cut short"), "submissions.zip"))
    page = eventually(lambda: "Grading failed" in (text := prof.text("/class/lab")) and text)
    assert "submissions.zip" in page and school.book.grades("lab") == before


def test_the_next_upload_also_grades_those_that_an_undo_left_without_a_result(school):
    school.student("dov").upload(notebook(RIGHT))
    school.wait_for_grades()
    autograder.undo("lab", course=school.course)
    school.student("dov").upload(notebook(HALF))
    school.wait_for_grades()
    assert school.book.grade("lab", "cyd").points == 1


def test_starting_the_server_regrades_nobody_after_the_tests_change(course):
    (course / "solutions/lab/test_lab.py").write_text(HIDDEN.replace("points(3)", "points(30)"))
    before = autograder.export("lab", course=course).data
    with open_school(course) as school:
        queue = school.site.assignment("lab").queue
        queue._thread.submit(int).result()  # it has done what it does at the start
    assert autograder.export("lab", course=course).data == before
