"""An instructor's jobs, each finished in Chromium."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from playwright.sync_api import expect

import autograder
from autograder.files import zip_bytes
from autograder.gradebook.editing.renaming import move_records
from autograder.gradebook.model import HandIn
from autograder.intake.model import Submission
from autograder.web.store.regrades import ask_for_regrade
from autograder.web.store.stages import stage_of
from tests.nbgrader import build
from tests.web.pages import downloaded, file, follow, lacks, press, see, unfold
from tests.web.school import HALF, HIDDEN, RIGHT, RUBRIC, WRONG, notebook


def points(school, student):
    return school.book.grade("lab", student).points


def enrolled(school):
    return [student.id for student in school.book.students.all().values() if student.enrolled]


def is_tidy(page, school):
    text = page.locator("main").inner_text()
    return (
        "`" not in text and str(school.course.parent) not in text and "/tmp" not in text and "autograder " not in text
    )


def test_a_regrade_is_shown_asked_about_and_undone(school, visit):
    school.stage("published")
    (school.course / "solutions/lab/test_lab.py").write_text(
        HIDDEN.replace("def test_small", "@pytest.mark.points(2)\ndef test_small")
    )
    school.site.assignment("lab").source.reload()
    prof = visit("Prof")
    see(prof, "Scores out of date")
    follow(prof, "Doubling, lab")
    for given, button in enumerate(("Discard them", "Apply the new scores")):
        press(prof, "Grade again")
        see(prof, "Nothing has changed yet")
        expect(prof.locator(".moves tr", has_text="Cyd Sable").locator(".number")).to_have_text(["1", "2"])
        assert points(school, "cyd") == 1
        autograder.override("lab", "ben", given, question="essay", reason="meanwhile", course=school.course)
        press(prof, button)
    see(prof, "The gradebook changed while you were looking")
    press(prof, "Apply the new scores")
    see(prof, "3 earlier scores changed")
    lacks(prof, "out of date")
    assert points(school, "cyd") == 2
    see(visit("cyd", "/work/lab"), "double went from 1 to 2")

    press(prof, "Undo")
    expect(prof.locator(".moves tr", has_text="Cyd Sable").locator(".number")).to_have_text(["2", "1"])
    press(prof, "Undo it")
    see(prof, "is undone")
    see(prof, "The scores are out of date")
    assert points(school, "cyd") == 1
    follow(prof, "Export")
    see(prof, "Press “Grade again”")


def test_an_edit_of_the_rubrics_file_moves_no_mark_unseen(idle_school, visit):
    school = idle_school
    with school.book.edit("lab") as edit:
        edit.mark("ben", "essay", None, [1])
    (school.course / "solutions/lab/rubric.toml").write_text(RUBRIC.replace("points = 2", "points = 1.5"))
    school.site.assignment("lab").source.reload()
    prof = visit("Prof", "/class/lab")
    assert points(school, "ben") == 6
    press(prof, "Grade again")
    press(prof, "Apply the new scores")
    see(prof, "1 earlier score changed")
    assert points(school, "ben") == 5.5


def test_another_assignments_zip_is_stopped_and_held_work_is_settled(school, visit):
    def other(code):
        return build.notebook([build.text("Halve a number, and say why."), build.answer(code, "halve")]).encode()

    (school.course / "assignments/next/next.ipynb").write_bytes(other("def halve(x):\n    raise NotImplementedError"))
    prof = visit("Prof", "/class/lab")
    wrong = {f"{id}/next.ipynb": other(f"def halve(x):\n    return x / 2  # {id}") for id in ("ada", "ben", "cyd")}
    unfold(prof, "an LMS zip").get_by_label("LMS zip").set_input_files(file("next.zip", zip_bytes(wrong)))
    press(prof, "Grade")
    see(prof, "seems to hold submissions to next")
    assert is_tidy(prof, school) and len(school.attempts("cyd")) == 1

    versions = {"a.ipynb": notebook(RIGHT), "b.ipynb": notebook(WRONG)}
    held = {f"{id}/{name}": data for id in ("ada", "ben", "cyd") for name, data in versions.items()}
    unfold(prof, "an LMS zip").get_by_label("LMS zip").set_input_files(
        file("lab.zip", zip_bytes(held | {"dov/lab.pdf": b"%PDF"}))
    )
    press(prof, "Grade")
    press(prof, "Apply the new scores")
    expect(prof.locator("#job.warn")).to_contain_text("4 students have no score")
    follow(prof, "Review them")
    see(prof, "Let all 3 scores stand")
    assert is_tidy(prof, school)

    follow(prof, "Ada Quill")
    prof.get_by_label("File to grade").select_option("a.ipynb")
    press(prof, "Grade this file")
    see(prof, "a.ipynb is graded: 4 of 7")
    assert is_tidy(prof, school)

    prof.goto("/class/lab/student?id=dov")
    unfold(prof, "Upload their file").get_by_label("Their file").set_input_files(file("mailed.ipynb", notebook(HALF)))
    press(prof, "Grade it")
    see(prof, "mailed.ipynb is graded: 1 of 7")

    prof.goto("/class/lab/student?id=ben")
    unfold(prof, "Give points").get_by_label("Points to give").fill("3")
    prof.get_by_label("Why").fill("Seen in person")
    press(prof, "Give points")
    see(prof, "The points for the total are set to 3")

    prof.goto("/class/lab/review")
    press(prof, "Let the score stand")
    press(prof, "Let it stand")
    see(prof, "Nothing is held")
    assert [points(school, id) for id in ("ada", "ben", "cyd", "dov")] == [4, 3, 0, 1]

    follow(prof, "Doubling")
    unfold(prof, "an LMS zip")
    press(prof, "Cross-check")
    see(prof, "The cross-check found 0 differences")


def test_a_second_sections_list_signs_nobody_out_and_a_wrong_choice_is_undone(idle_school, visit):
    def read_list(*ids):
        listed = "Username,First name,Last name\n" + "".join(f"{id},{id.title()},Vale\n" for id in ids)
        prof.get_by_label("Class list").set_input_files(file("section.csv", listed.encode()))
        press(prof, "Read the list")

    school, prof = idle_school, visit("Prof", "/people/")
    read_list("yan", "zoe")
    see(prof, "Is this list the whole class?")
    press(prof, "Replace the class")
    see(prof, "These would leave the class and be signed out")
    press(prof, "Apply")
    see(prof, "2 joined, and 4 left")
    prof.goto("/class/lab")
    expect(prof.locator("#students tr", has_text="Ada Quill")).to_contain_text("Dropped")
    prof.goto("/people/")
    unfold(prof, "Recent changes")
    press(prof, "Undo: read section.csv")
    press(prof, "Undo it")
    see(prof, "is undone")
    assert enrolled(school) == ["ada", "ben", "cyd", "dov"]

    read_list("yan", "zoe")
    press(prof, "Add these students")
    see(prof, "the class has 6 students")


def test_deadlines_penalties_and_extensions(idle_school, visit):
    school, prof, due = idle_school, visit("Prof", "/class/lab"), datetime(2020, 7, 1, 16, tzinfo=UTC)
    form = unfold(prof, "Deadline")
    for label, text in {
        "Due": "2020-07-01T18:00",
        "Time zone": "Europe/Berlin",
        "Late penalty": "10",
        "Greatest": "10",
        "Attempts": "1",
    }.items():
        form.get_by_label(label).first.fill(text)
    press(prof, "Save the deadline")
    expect(prof.locator(".moves tr", has_text="Cyd Sable").locator(".number")).to_have_text(["1", "0.3"])
    press(prof, "Apply")
    see(prof, "3 scores changed")
    unfold(prof, "Deadline").get_by_label("Time zone").fill("Asia/Tokyo")
    press(prof, "Save the deadline")
    see(prof, "times in Asia/Tokyo")
    assert school.book.policy("lab").due == due

    follow(prof, "Cyd Sable")
    form = unfold(prof, "Late penalty")
    form.get_by_label("Points to take off").fill("0.5")
    form.get_by_label("Reason").fill("Half")
    press(prof, "Save the penalty")
    see(prof, "The grade goes from 0.3 to 0.5")

    school.stage("published")
    form = unfold(prof, "Extension")
    form.get_by_label("Extra attempts").fill("1")
    form.get_by_label("Reason").fill("Ill")
    press(prof, "Save the extension")
    see(prof, "extra attempts alone would change nothing")
    form.get_by_label("New deadline").fill("2099-01-01T12:00")
    press(prof, "Save the extension")
    see(prof, "They can hand in until their deadline")
    see(visit("cyd", "/work/lab"), "You have 1 attempt left")

    follow(prof, "Doubling")
    expect(prof.locator("#students tr", has_text="Cyd Sable")).to_contain_text("Extended to")
    press(prof, "Hide")
    press(prof, "Open to students")
    see(prof, "students may have read their feedback")
    assert stage_of(school.book, "lab") == "hidden"
    press(prof, "Reopen")
    see(prof, "Students can download")


def test_a_regrade_reply_reaches_a_total_that_was_set_by_hand(idle_school, visit):
    school = idle_school
    school.stage("published")
    autograder.override("lab", "cyd", 3, reason="oral exam", course=school.course)
    ask_for_regrade(school.book, "lab", "cyd", "double", "Squares are fine")
    prof = visit("Prof", "/class/lab/student?id=cyd")
    prof.get_by_label("Reply").fill("Half, then")
    prof.get_by_label("New points").fill("2,5")
    press(prof, "Send the reply")
    effect = "double went from 1 to 2.5, and the total from 3 to 4.5"
    see(prof, effect)
    see(visit("cyd", "/work/lab"), effect)
    assert points(school, "cyd") == 4.5


def test_the_report_links_to_students_and_back_and_acts_on_a_group(idle_school, visit):
    school, prof = idle_school, visit("Prof", "/class/lab")
    follow(prof, "Class report")
    group = prof.locator("details.card", has_text="Cyd Sable").first
    group.locator("summary").first.click()
    group.get_by_role("link", name="Cyd Sable").click()
    see(prof, "Save the override")
    prof.go_back()
    follow(prof, "Back to")
    follow(prof, "Class report")
    group.locator("summary").first.click()
    group.get_by_role("button", name="Give points").click()
    prof.get_by_label("Points", exact=False).first.fill("2")
    prof.get_by_label("Reason").fill("Nearly")
    press(prof, "Save for the group")
    press(prof, "Apply")
    see(prof, "Saved for 1 student")
    assert points(school, "cyd") == 2
    press(prof, "Withdraw the group's points and comment")
    press(prof, "Apply")
    see(prof, "Withdrawn for 1 student")
    assert points(school, "cyd") == 1


def test_a_hint_for_a_group_becomes_a_known_mistake(school, visit):
    (group,) = [each for each in autograder.groups("lab", course=school.course) if each.students == ["cyd"]]
    prof = visit("Prof", f"/class/lab/report/group?group={group.id}")
    unfold(prof, "A hint").get_by_label("Hint").fill("You squared it.")
    press(prof, "Save the hint")
    see(prof, "The hint is saved in solutions/lab/mistakes/")
    (written,) = (school.course / "solutions/lab/mistakes").iterdir()
    assert "You squared it." in written.read_text()


def test_the_table_shows_what_the_lms_calls_late_and_a_renamed_assignment_is_taken_over(idle_school, visit):
    school = idle_school
    school.book.attempts.add("lab", HandIn(Submission("dov", {"lab.py": b"x"}), late=True, source="/home/prof/a.zip"))
    autograder.deadline("next", due="2031-01-01", timezone="UTC", course=school.course)
    move_records(school.book, "next", "old")
    prof = visit("Prof", "/class/lab")
    expect(prof.locator("#students tr", has_text="Dov Thorn")).to_contain_text("Late, says the LMS")
    lacks(prof, "autograder grade")
    follow(prof, "Dov Thorn")
    see(prof, "from a.zip")

    prof.goto("/class/next")
    unfold(prof, "Renamed")
    press(prof, "It was renamed")
    press(prof, "Take its records over")
    see(prof, "are now this assignment's")
    assert school.book.policy("next").due.year == 2031


def test_teams_slip_days_and_a_backup(idle_school, visit):
    school, prof = idle_school, visit("Prof", "/class/lab")
    unfold(prof, "Teams").get_by_label("One team a line").fill("red: ben, dov")
    press(prof, "Save the teams")
    see(prof, "now has 1 team")
    press(prof, "Mark essay")
    for _ in range(2):
        see(prof, "/ 2 marked")
        prof.keyboard.press("f")
        with prof.expect_navigation():
            press(prof, "Save")
    see(prof, "Nothing is left")
    assert (points(school, "ben"), points(school, "dov")) == (7, 7)
    see(visit("dov"), "Handed in")

    follow(prof, "People")
    unfold(prof, "Slip days").get_by_label("Slip days for the term").fill("3")
    press(prof, "Save the slip days")
    see(prof, "Each student has 3 slip days")
    prof.goto("/class/lab/student?id=ada")
    form = unfold(prof, "Slip days")
    form.get_by_label("Extra slip days").fill("2")
    form.get_by_label("Reason").fill("Ill")
    press(prof, "Save their slip days")
    see(prof, "5 of 5 left")

    follow(prof, "Assignments")
    with closing(sqlite3.connect(downloaded(prof, follow, "Download a backup"))) as copy:
        assert copy.execute("SELECT count(*) FROM attempts").fetchone() == (3,)


def test_an_override_that_newer_work_overtook_is_kept_on_request(school, visit):
    autograder.override("lab", "cyd", 2, reason="oral exam", course=school.course)
    school.student("cyd").upload(notebook(RIGHT))
    school.wait_for_grades()
    prof = visit("Prof", "/class/lab/review")
    press(prof, "Keep the override")
    see(prof, "Kept for 1 student")
    assert (points(school, "cyd"), bool(school.book.grade("lab", "cyd").unconfirmed)) == (2, False)


def test_an_overtaken_override_needs_the_instructor_and_is_withdrawn_in_review(school, visit):
    autograder.override("lab", "dov", 0, reason="missing", course=school.course)
    prof = visit("Prof", "/class/lab/student?id=dov")
    unfold(prof, "Upload their file").get_by_label("Their file").set_input_files(file("lab.ipynb", notebook(RIGHT)))
    press(prof, "Grade it")
    see(prof, "lab.ipynb was run, but the total is set by hand, so it is still 0.")
    follow(prof, "Doubling, lab")
    see(prof, "Overrides to keep or withdraw")
    follow(prof, "Review held work")
    see(prof, "where the present work gets 4")
    press(prof, "Withdraw the points for the total")
    see(prof, "The grade goes from 0 to 4.")
    see(prof, "Nothing is held")
    assert not school.book.grade("lab", "dov").unconfirmed
