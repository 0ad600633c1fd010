"""A slow student keeps nobody else waiting, and loses nothing by being put off."""

import pytest

import autograder
from autograder.gradebook.book import Gradebook
from tests.batch import lab
from tests.web import school as web


def sleeper(seconds):
    return f"import time\ntime.sleep({seconds})\n{lab.RIGHT}"


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr("autograder.grading.patience.LEAST_SECONDS", 0.4)


def test_the_others_are_stored_before_a_slow_student_is_graded(tmp_path):
    course = lab.write_course(tmp_path)
    lab.write(course / "assignments/lab/assignment.toml", "time_limit = 60")
    lab.hand_in(course, ada=sleeper(3), ben=lab.HALF, cyd=lab.WRONG, dov=lab.RIGHT)
    stored = []

    def look(done, total):
        with Gradebook(course) as book:
            stored.append({student for student, (attempt,) in book.attempts.of("lab").items() if attempt.result})

    summary = autograder.grade("lab", course=course, jobs=1, progress=look)
    assert all("ada" not in each for each in stored[:-1]) and len(stored[-1]) == 4
    assert summary.grades["ada"].questions[0].points == 4


def test_an_upload_does_not_wait_for_a_slow_one(tmp_path):
    course = web.write_course(tmp_path)
    (course / "assignments/lab/assignment.toml").write_text("time_limit = 1000")
    with web.open_school(course) as school:
        school.stage("open")
        ada, ben, cyd = map(school.student, ("ada", "ben", "cyd"))
        slow = ada.upload(web.notebook(sleeper(2))).location
        web.eventually(lambda: school.attempts("ada")[0].result)
        cyd.upload(web.notebook(sleeper(1000)))
        assert "1 of 1 passed" in ben.checks(ben.upload(web.notebook(web.RIGHT)).location)
        web.eventually(lambda: school.attempts("ben")[0].result)
        assert "1 of 1 passed" in ada.checks(slow)
        assert not school.attempts("cyd")[0].result
