import re
from datetime import UTC, datetime
from fractions import Fraction
from html import unescape

import pytest
from click.testing import CliRunner

import autograder
from autograder.cli import main
from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import ChangeKind, Student
from autograder.gradebook.policy import Policy
from autograder.reports.feedback_pages import FeedbackPages
from autograder.results import dump
from tests.reports.classroom import HIDDEN, STUDENTS
from tests.reports.markup import PNG


def words(page):
    body = page.decode().partition("<body>")[2]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def page_of(course, student):
    with FeedbackPages("lab", course=course, only=[student], run=False) as pages:
        return words(pages[student])


@pytest.fixture(scope="module")
def pages(graded_course, tmp_path_factory):
    written = autograder.feedback("lab", course=graded_course, out=tmp_path_factory.mktemp("feedback"))
    assert written.why_not_run == ""
    return {student: path.read_bytes() for student, path in written.pages.items()}


def test_a_page_shows_scores_checks_and_the_notebook(pages):
    assert set(pages) == {*STUDENTS, "gus"}
    text = words(pages["ada"])
    assert "Full marks in 2 questions" in text and "Where you lost points" not in text
    assert "centre Full marks 4 / 4 middle Full marks 2 / 2 essay Not marked yet – / 3" in text
    assert text.count("Passed") == 2
    assert "saved in the file that you handed in" in text
    assert PNG.encode() in pages["ada"]
    assert pages["ada"].count(b"<math") == 2


def test_lost_points_come_first_and_the_rest_is_folded(pages):
    unfolded, _, folded = pages["cy"].partition(b"<h2>The rest</h2>")
    text = words(unfolded)
    assert re.search("Where you lost points centre 0 / 4 .* Your answer def centre.* essay 0 / 3 Not answered", text)
    assert "middle" not in text and b"middle" in folded and b" open>" not in folded
    assert b"href" not in pages["cy"], "no address is known"


def test_a_known_mistake_brings_its_hint(pages):
    assert "Hint Use the min as well as the max" in words(pages["ben"])
    assert "Hint" not in words(pages["cy"])


def test_nothing_hidden_reaches_any_page(pages, graded_course):
    with Gradebook(graded_course) as book:
        assert b"424242" in dump(book.runs.result(book.grade("lab", "eve").attempt.result)), "the spy saw nothing"
    for student, page in pages.items():
        assert [secret for secret in (*HIDDEN, "424240") if secret.encode() in page] == [], student


def test_a_notebook_without_outputs_is_run_away_from_the_tests(pages):
    text = words(pages["eve"])
    assert "running it again" in text
    assert "saw [] []" in text


def test_a_held_student_is_not_shown_a_zero(pages):
    text = words(pages["gus"])
    assert "This is not a zero" in text
    assert "0 /" not in text


def test_nothing_is_run_for_students_with_saved_outputs_and_no_wrong_answer(graded_course, monkeypatch):
    monkeypatch.setattr("autograder.grading.grader.Grader", None)
    with FeedbackPages("lab", course=graded_course) as pages:
        assert len(dict(pages.stream(["ada", "fay", "gus"]))) == 3
        assert pages.get("nobody") is None


def test_without_a_sandbox_the_code_is_shown_alone(course, monkeypatch):
    def refuse(*arguments, **options):
        raise AutograderError("There is no sandbox.")

    monkeypatch.setattr("autograder.grading.grader.WorkerPool", refuse)
    monkeypatch.chdir(course)
    result = CliRunner().invoke(main, ["feedback", "lab", "--student", "eve"])
    assert (result.exit_code, result.stdout) == (0, "Wrote 1 feedback page in feedback\n")
    assert "There is no sandbox." in result.stderr
    text = words((course / "feedback/eve/lab.html").read_bytes())
    assert "only the code is shown" in text
    assert "seen.append(values)" in text


def test_marks_comments_and_penalties_are_shown_and_reasons_are_not(course):
    with Gradebook(course) as book, book.edit("lab", why="private reason") as edit:
        item = edit.rubric_item("essay", None, Fraction(2), "Names the sum")
        edit.rubric_item("essay", None, Fraction(1), "An item that was not given")
        edit.mark("ada", "essay", items=[item])
        edit.comment("ada", "A **neat** proof.", "essay")
        edit.comment("ada", "Well done.")
        edit.override("ada", Fraction(3), "centre")
        edit.penalty("ada", Fraction(1, 2))
        edit.set_policy(Policy(due=datetime(2026, 1, 1, tzinfo=UTC)))
        edit.excuse("ben")
    text = page_of(course, "ada")
    for expected in (
        "Total 6.5 / 9",
        "Penalty −0.5",
        "Names the sum +2",
        "A neat proof",
        "Well done",
        "set the points",
    ):
        assert expected in text
    assert "private reason" not in text
    assert "not given" not in text
    assert "You are excused" in page_of(course, "ben")


def test_no_file_of_anyone_elses_is_overwritten(course):
    autograder.feedback("lab", course=course, run=False)
    autograder.feedback("lab", course=course, run=False)
    (course / "feedback/cy/lab.html").write_text("mine")
    with pytest.raises(AutograderError, match="cy/lab.html already exists"):
        autograder.feedback("lab", course=course, run=False)
    assert (course / "feedback/cy/lab.html").read_text() == "mine"


def test_any_id_gets_one_folder_and_any_name_stays_text(course):
    with Gradebook(course) as book:
        book.students.merge("ada", "../a/b")
        book.students.put([Student("../a/b", "<i>Ada")])
    path = autograder.feedback("lab", course=course, students=["ada"]).pages["../a/b"]
    assert path.parent.parent == course / "feedback"
    assert "<i>Ada" in words(path.read_bytes())


def test_a_page_shows_the_team_and_the_slip_days(course):
    autograder.slip_days(3, course=course)
    with Gradebook(course) as book:
        book.students.put([Student("zed")])
        with book.edit("lab") as edit:
            for student in ("ada", "zed"):
                edit.record(student, ChangeKind.TEAM, "", "Owls")
    text = page_of(course, "zed")
    assert "work of team Owls: ada, zed" in text
    assert "centre Full marks" in text
    assert "used none of your slip days. That leaves 3" in text
