"""Slip days, teams and the LMS's due dates, in grades and in what a student is told beforehand."""

import random
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import pytest

from autograder import deadline, excuse, export_marks, extend, override, read_marks, slip_days, teams
from autograder.errors import AutograderError
from autograder.gradebook.model import HandIn, Student
from autograder.intake.model import Submission
from tests.gradebook.records import outline, record, result

DUE = datetime(2026, 10, 5, 12, tzinfo=UTC)
PROJECT = outline("project", code=6, essay=4, manual=["essay"])


@pytest.fixture(autouse=True)
def in_the_course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hand_in_late(book, name, week, hours, student="ada", **policy):
    due = DUE + timedelta(weeks=week)
    record(book, outline(name, code=10), {student: result(code=10)}, at=due + timedelta(hours=hours))
    deadline(name, **{"due": due, "timezone": "UTC", "penalty": 10, **policy})


def term(book, *names):
    return [(grade.points, grade.slip_days) for grade in (book.grade(name, "ada") for name in names)]


@pytest.mark.parametrize(("points", "outcome"), [(0, (0, 0)), (1, (0, 0)), (2, (1, 2))])
def test_no_slip_day_goes_to_work_that_would_end_at_zero_anyway(book, points, outcome):
    record(book, outline("lab", code=10), {"ada": result(code=points)}, at=DUE + timedelta(hours=60))
    deadline("lab", due=DUE, timezone="UTC", penalty=10)
    slip_days(2)
    assert term(book, "lab") == [outcome]


def test_slip_days_are_spent_in_the_order_of_the_deadlines_and_come_back(book, run):
    hand_in_late(book, "a_second", 1, 30)
    hand_in_late(book, "z_first", 0, 25)
    assert "ada in z_first   8 -> 10 (+2)  slip days 0 -> 2" in run("slip-days", 3)
    assert term(book, "z_first", "a_second") == [(10, 2), (9, 1)]
    assert book.term_grades() == {name: book.grades(name) for name in ("a_second", "z_first")}
    assert "ada: 0 of 3 left (z_first 2, a_second 1)" in run("slip-days")
    assert "Slip days: 2 spent, 1 left" in run("history", "z_first", "ada")
    assert "ada in a_second  9 -> 10" in run("deadline", "z_first", "--slip-days", 1, "--dry-run")
    extend("z_first", "ada", by="1d", reason="ill")
    assert term(book, "z_first", "a_second") == [(10, 1), (10, 2)]
    excuse("z_first", "ada", reason="ill")
    slip_days(student="ada", extra=2, reason="carer")
    assert book.terms("a_second", "ada").slip_days_left == 3


@pytest.mark.parametrize(
    ("hours", "policy", "expected"),
    [
        (0, {}, (10, 0)),
        (24, {}, (10, 1)),
        (24.1, {"grace": "15m"}, (10, 1)),
        (5, {"penalty": 0}, (10, 0)),
        (200, {"cap": 30}, (7, 0)),
        (30, {"penalty": 0, "cutoff": "0"}, (10, 2)),
        (50, {"penalty": 0, "cutoff": "0"}, (None, 0)),
        (50, {"per": "hour"}, (8, 2)),
        (30, {"slip_days": 0}, (8, 0)),
    ],
)
def test_no_slip_day_is_spent_where_it_saves_nothing(book, hours, policy, expected):
    hand_in_late(book, "lab", 0, hours, **policy)
    slip_days(2)
    assert term(book, "lab") == [expected]


def test_the_cost_that_a_student_is_told_is_the_cost_that_they_pay(book):
    rng = random.Random(0)
    hand_in_late(book, "earlier", -1, 10)
    hand_in_late(book, "lab", 0, 0, student="other")
    slip_days(3)
    for _ in range(25):
        choices = {"grace": ["0", "2h"], "cutoff": ["none", "0", "1d"], "per": ["day", "hour"], "cap": [20, 100]}
        deadline("lab", **{name: rng.choice(values) for name, values in choices.items()})
        at = DUE + timedelta(hours=rng.randrange(-10, 130))
        with book.database.trial():
            with book.edit("lab") as edit:
                edit.set_lms_due("ada", rng.choice([None, DUE - timedelta(days=1), DUE + timedelta(days=1)]))
            terms = book.terms("lab", "ada")
            record(book, outline(code=10), {"ada": result(code=10)}, at=at)
            grade, cost = book.grade("lab", "ada"), terms.cost(at)
        assert terms.policy.due == max(DUE, terms.lms_due or DUE)
        assert bool(cost.refusal) == (grade.points is None) == bool(terms.closes and at > terms.closes)
        if not cost.refusal:
            assert (grade.points, grade.slip_days, grade.late) == (10 - cost.points, cost.slip_days, cost.late)
            assert (cost.points == 0) == (at <= terms.free_until)


def project(book):
    return {student: grade.points for student, grade in book.grades("project").items()}


def test_one_attempt_and_one_mark_serve_a_team(book, run, tmp_path):
    book.students.put([Student(id, email=f"{id}@example.edu", on_roster=True) for id in ("ada", "bob", "cy", "di")])
    record(book, PROJECT, {"ada": result(code=2, essay="old"), "cy": result(code=1, essay="own")}, at=DUE)
    record(book, PROJECT, {"bob": result(code=5, essay="new")}, at=DUE + timedelta(hours=1))
    (tmp_path / "teams.csv").write_text("Project teams\nE-mail;Group\nada@example.edu;red\nBOB@example.edu;red\ncy;\n")
    assert "red: ada, bob" in run("teams", "project", "teams.csv")
    assert export_marks("project").decode().count("essay,") == 2
    (tmp_path / "marks.csv").write_text("student,essay\nada,3\nbob,2")
    with pytest.raises(AutograderError, match="says otherwise for team red"):
        read_marks("project", "marks.csv")
    (tmp_path / "marks.csv").write_text("student,essay\nada,3\ncy,0")
    read_marks("project", "marks.csv")
    assert project(book) == {"ada": 8, "bob": 8, "cy": 1, "di": None}
    with book.edit("project", ["bob"]) as edit:
        edit.mark("bob", "essay", Fraction(4))
    deadline("project", due=DUE, timezone="UTC", penalty=10)
    assert (project(book)["ada"], book.terms("project", "ada").used) == (8, 2)
    extend("project", "ada", by="1d", reason="ill")
    override("project", "ada", 0, reason="took no part")
    assert project(book) == {"ada": 0, "bob": 9, "cy": 1, "di": None}
    run("undo", "--change", 1)
    assert book.teams("project") == {}


def test_each_member_pays_with_their_own_slip_days(book):
    hand_in_late(book, "lab", -1, 10)
    hand_in_late(book, "project", 0, 10, student="bob")
    slip_days(1)
    teams("project", members={"red": ["ada", "bob"]})
    assert project(book) == {"ada": 9, "bob": 10} == {s: book.grade("project", s).points for s in ("ada", "bob")}


def test_a_folder_named_after_the_team_is_the_teams(book):
    record(book, outline("project", code=6), {"red": result(code=4)})
    teams("project", members={"red": ["ada", "bob"]})
    assert project(book) == {"ada": 4, "bob": 4}


def test_a_teammates_late_copy_costs_nothing_and_rival_work_is_held(book):
    hand_in_late(book, "project", 0, 0)
    files = book.attempts.submission(book.grade("project", "ada").attempt.digest).files
    book.attempts.add("project", HandIn(Submission("bob", files, DUE + timedelta(days=2))))
    record(book, outline("project", code=10), {"cy": result(code=3), "di": result(code=7)})
    teams("project", members={"red": ["ada", "bob"], "blue": ["cy", "di"]})
    assert project(book) == {"ada": 10, "bob": 10, "cy": None, "di": None}
    override("project", "cy", attempt=2, reason="they say so")
    assert project(book) == {"ada": 10, "bob": 10, "cy": 7, "di": 7}


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a": ["ada"], "b": ["ada"]}, "in both a and b"),
        ({"bob": ["ada"]}, "cannot name a team"),
        ({"a": ["eve"]}, "eve"),
    ],
)
def test_unclear_teams_are_refused(book, members, message):
    book.students.put([Student(id, on_roster=True) for id in ("ada", "bob")])
    record(book, PROJECT, {})
    with pytest.raises(AutograderError, match=message):
        teams("project", members=members)
    assert book.teams("project") == {}
