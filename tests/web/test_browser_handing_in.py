"""What a student is told before and after handing in, in Chromium and by `submit`."""

import os
from datetime import timedelta

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

import autograder
from autograder.cli import main
from autograder.gradebook.times import now
from autograder.web.store.links import link_students
from tests.web.pages import file, follow, lacks, press, see
from tests.web.school import HALF, RIGHT, WRONG, notebook

BLANK = notebook("def double(x):\n    raise NotImplementedError")


def hand_in(page, content, name="lab.ipynb"):
    page.goto("/work/lab")
    page.get_by_label("Drop lab.ipynb here").set_input_files(file(name, content))
    press(page, "Hand in")


def pass_the_deadline(school, **policy):
    """So far, every attempt is on time."""
    autograder.deadline("lab", due=now(), timezone="UTC", penalty=10, course=school.course, **policy)


def test_late_work_is_priced_and_asked_about_and_the_counting_attempt_is_shown(idle_school, visit):
    school = idle_school
    pass_the_deadline(school)
    cyd = visit("cyd", "/work/lab")
    see(cyd, "costs 10% of the maximum. Your latest attempt counts, so it replaces attempt 1")
    hand_in(cyd, notebook(RIGHT))
    see(cyd, "Nothing is handed in yet")
    press(cyd, "Cancel")
    see(cyd, "Cancelled")
    assert len(school.attempts("cyd")) == 1

    hand_in(cyd, notebook(RIGHT))
    press(cyd, "Hand in late")
    see(cyd, "Attempt 2 is handed in")
    see(cyd, "10% of the maximum")
    follow(cyd, "Doubling")
    expect(cyd.locator("tr", has_text="Counts")).to_contain_text("Attempt 2")
    hand_in(cyd, notebook(RIGHT + " "))  # it costs no more than the one that it replaces
    see(cyd, "Attempt 3 is handed in")

    autograder.slip_days(2, course=school.course)
    dov = visit("dov", "/work/lab")
    see(dov, "which costs 1 slip day.")
    see(dov, "You can spend 2 slip days here")


def test_an_extension_after_publication_has_the_terms_that_it_shows(idle_school, visit, monkeypatch):
    school = idle_school
    pass_the_deadline(school, cutoff="7d", grace="1h")
    autograder.extend("lab", "dov", by="1d", reason="ill", course=school.course)
    autograder.slip_days(1, course=school.course)
    school.stage("published")
    closes = school.book.policy("lab").due + timedelta(days=2, hours=1)
    dov = visit("dov", "/work/lab")
    see(dov, f"Handing in closes at {closes:%a} {closes.day} {closes:%b %Y, %H:%M} UTC")
    see(dov, "Work up to 1h after the deadline is still on time")
    lacks(dov, "Late work loses")
    for seconds, outcome in {1: "because the scores are published", 0: "Attempt 1 is handed in"}.items():
        monkeypatch.setattr("autograder.web.views.student.now", lambda s=seconds: closes + timedelta(seconds=s))
        hand_in(dov, notebook(RIGHT))
        see(dov, outcome)
    grade = school.book.grade("lab", "dov")
    assert (grade.slip_days, grade.penalty_due) == (1, 0)


def test_what_cannot_be_graded_or_cannot_count_is_never_called_handed_in(idle_school, visit):
    school = idle_school  # so the attempts must be given back before anything is graded
    autograder.deadline("lab", attempts=1, course=school.course)
    dov = visit("dov")
    for number, (name, content, way_on) in enumerate(
        [("lab.pdf", b"%PDF", "hand in the .ipynb file"), ("lab.ipynb", BLANK, "with no answers")], 1
    ):
        hand_in(dov, content, name)
        see(dov, f"Attempt {number} cannot be graded")
        see(dov, way_on)
        lacks(dov, "Ask for")
        expect(dov.locator("dt:text('Attempts left') + dd")).to_have_text("1")
    dov.goto("/work/")
    see(dov, "Cannot be graded")
    hand_in(dov, notebook(RIGHT))
    see(dov, "Attempt 3 is handed in")

    autograder.deadline("lab", due=now() - timedelta(days=400), cutoff="0", course=school.course)
    see(visit("cyd"), "No attempt counts")


@pytest.fixture
def submit(school, address, tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    link = f"{address}/sign-in#{link_students(school.book, ['cyd'], who='test')['cyd']}"

    def run(*arguments, typed=""):
        outcome = CliRunner().invoke(main, ["submit", "--wait", "0", *arguments], typed, {"AUTOGRADER_LINK": link})
        return outcome.exit_code, outcome.output

    run.folder = folder
    return run


def test_submit_sends_the_copy_with_the_answers_and_says_when_nothing_is_new(idle_school, submit):
    def last_files():
        return list(idle_school.book.attempts.submission(idle_school.attempts("cyd")[-1].digest).files)

    own, copy = submit.folder / "lab.ipynb", submit.folder / "lab-Copy1.ipynb"
    own.write_bytes(BLANK)
    status, said = submit()
    assert status == 1 and "with no answers" in said and "Handed in" not in said

    copy.write_bytes(notebook(RIGHT, "Because."))
    status, said = submit()
    assert (status, last_files()) == (0, [copy.name]) and "Your answers are in lab-Copy1.ipynb" in said
    status, said = submit()
    assert status == 0 and "Nothing new was handed in" in said and "Handed in" not in said

    own.write_bytes(notebook(WRONG))
    status, said = submit()
    assert status == 1 and "more than one notebook (lab.ipynb, lab-Copy1.ipynb)" in said

    own.write_bytes(notebook(HALF, "Because."))
    os.utime(own, (0, 0))
    status, said = submit()
    assert (status, last_files()) == (0, [own.name]) and "lab-Copy1.ipynb was saved later" in said

    own.unlink()
    copy.rename(submit.folder / "my answers.ipynb")
    assert (submit()[0], last_files()) == (0, ["my answers.ipynb"])


@pytest.mark.parametrize("agreeing", [{"typed": "y\n"}, {"option": "--yes"}])
def test_submit_asks_before_late_work_replaces_work_on_time(idle_school, submit, agreeing):
    pass_the_deadline(idle_school)
    (submit.folder / "lab.ipynb").write_bytes(notebook(RIGHT))
    for typed in ("", "n\n"):
        status, said = submit(typed=typed)
        assert (status, len(idle_school.attempts("cyd"))) == (1, 1) and "costs 10% of the maximum" in said
    status, said = submit(*filter(None, [agreeing.get("option")]), typed=agreeing.get("typed", ""))
    assert (status, len(idle_school.attempts("cyd"))) == (0, 2) and "cost     10% of the maximum" in said
