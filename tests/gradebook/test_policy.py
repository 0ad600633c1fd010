import random
from datetime import datetime, timedelta
from fractions import Fraction

import pytest

from autograder import deadline, extend, override
from autograder.errors import AutograderError
from autograder.gradebook.policy import Extension, Policy
from autograder.gradebook.times import parse_duration, parse_time
from autograder.results import Status
from tests.gradebook.records import outline, record, result

LAB = outline(code=10)
NEW_YORK = {"due": "2026-10-05 23:59", "timezone": "America/New_York"}


@pytest.mark.parametrize(
    ("handed_in", "terms", "points"),
    [
        ("2026-10-05T23:59:00-04:00", {}, 8),
        ("2026-10-06T03:59:00Z", {}, 8),
        ("2026-10-05T23:59:01-04:00", {}, 7),
        ("2026-10-06T23:59:00-04:00", {}, 7),
        ("2026-10-06T23:59:01-04:00", {}, 6),
        ("2026-10-06T00:14:00-04:00", {"grace": "15m"}, 8),
        ("2026-10-06T00:14:01-04:00", {"grace": "15m"}, 7),
        ("2026-10-07T00:05:00-04:00", {"grace": "15m"}, 6),
        ("2026-10-06T02:30:00-04:00", {"per": "hour", "penalty": "2.5%"}, Fraction("7.25")),
        ("2026-10-30T00:00:00-04:00", {"cap": 35}, Fraction("4.5")),
        ("2026-10-30T00:00:00-04:00", {}, 0),
        ("2026-10-08T00:00:00-04:00", {"cutoff": "2d"}, None),
        ("2026-10-06T00:10:00-04:00", {"cutoff": "0", "grace": "15m"}, 8),
        ("2026-10-05T23:59:30-04:00", {"due": "2026-10-05"}, 8),
        ("2026-11-01T23:59:00-05:00", {"due": "2026-10-31 23:59"}, 7),  # one day, though it had 25 hours
    ],
)
def test_penalties(book, tmp_path, handed_in, terms, points):
    record(book, LAB, {"ada": result(code=8)}, at=handed_in)
    deadline("lab", course=tmp_path, **{**NEW_YORK, "penalty": 10, **terms})
    assert book.grade("lab", "ada").points == points


def test_grades_follow_the_deadline_and_extensions_at_once(book, tmp_path):
    record(book, LAB, {"ada": result(code=8), "bob": result(code=8)}, at="2026-10-08T12:00-04:00")

    def points():
        return [grade.points for grade in book.grades("lab").values()]

    assert len(deadline("lab", course=tmp_path, penalty=10, **NEW_YORK).moves) == 2
    assert points() == [5, 5]
    extend("lab", "ada", by="1d", reason="ill", course=tmp_path)
    extend("lab", "bob", until="2026-10-07", reason="away", course=tmp_path)
    assert points() == [6, 7]
    deadline("lab", course=tmp_path, due="2026-10-07 23:59")
    assert points() == [8, 7]
    deadline("lab", course=tmp_path, due="2026-10-09 23:59")
    assert points() == [8, 8]


def test_an_extension_of_days_keeps_the_time_of_day_when_the_clocks_change():
    policy = Policy(parse_time("2026-10-31 23:59", "America/New_York"), "America/New_York")
    assert policy.extended(Extension(timedelta(days=2))).due == datetime.fromisoformat("2026-11-02T23:59-05:00")


def test_later_work_never_loses_less_and_an_extension_never_costs():
    rng = random.Random(1)
    for _ in range(300):
        due = parse_time("2026-10-28 12:00Z", "") + timedelta(minutes=rng.randrange(9000))
        cap, per = Fraction(rng.randint(0, 100)), rng.choice(["day", "hour"])
        policy = Policy(
            due, "America/New_York", timedelta(minutes=rng.randrange(90)), Fraction(rng.randint(1, 9)), per, cap
        )
        times = sorted(due + timedelta(minutes=rng.randrange(-500, 9000)) for _ in range(5))
        lost = [policy.share_lost(time) for time in times]
        assert lost == sorted(lost) and lost[-1] <= cap / 100
        extended = policy.extended(Extension(timedelta(hours=rng.randrange(100))))
        assert all(extended.share_lost(time) <= share for time, share in zip(times, lost, strict=True))


@pytest.mark.parametrize(
    ("terms", "points"),
    [
        ({}, 4),
        ({"count": "best"}, 10),
        ({"count": "best", "penalty": 40}, 7),
        ({"attempts": 2}, 7),
        ({"attempts": 3, "penalty": 10}, 9),
        ({"cutoff": "0"}, 7),
    ],
)
def test_which_attempt_counts(book, tmp_path, terms, points):
    for day, earned in [(3, 5), (4, 7), (6, 10), (7, 4)]:
        record(book, LAB, {"ada": result(code=earned)}, at=f"2026-10-0{day}T12:00-04:00")
    deadline("lab", course=tmp_path, **NEW_YORK, **terms)
    grade = book.grade("lab", "ada")
    assert grade.points == points
    assert bool(grade.flags) == ("attempts" in terms or "cutoff" in terms)
    assert override("lab", "ada", attempt=1, reason="agreed", course=tmp_path).after.points == 5


def test_extra_attempts_keep_an_earlier_extension(book, tmp_path):
    for day, earned in [(3, 5), (6, 9)]:
        record(book, LAB, {"ada": result(code=earned)}, at=f"2026-10-0{day}T12:00-04:00")
    deadline("lab", course=tmp_path, attempts=1, penalty=10, **NEW_YORK)
    assert extend("lab", "ada", by="1d", reason="ill", course=tmp_path).after.points == 5
    assert extend("lab", "ada", attempts=1, reason="wrong file", course=tmp_path).after.points == 9


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [([Status.GRADER_ERROR, 5], "grader_error"), ([5, Status.HELD], "held"), ([Status.HELD, 5], "graded")],
)
def test_the_best_is_not_guessed(book, tmp_path, statuses, expected):
    for status in statuses:
        record(book, LAB, {"ada": result(code=status)})
    deadline("lab", course=tmp_path, count="best")
    assert book.grade("lab", "ada").status == expected


@pytest.mark.parametrize(
    ("late", "unknown", "flagged"), [(None, True, False), (False, False, False), (True, True, True)]
)
def test_a_missing_time_is_said_not_assumed(book, tmp_path, late, unknown, flagged):
    record(book, LAB, {"ada": result(code=8)}, late=late)
    deadline("lab", course=tmp_path, penalty=10, **NEW_YORK)
    grade = book.grade("lab", "ada")
    assert (grade.points, grade.time_unknown, bool(grade.flags)) == (8, unknown, flagged)
    grade = override("lab", "ada", penalty=1, reason="a day late in Canvas", course=tmp_path).after
    assert (grade.points, grade.time_unknown, grade.flags) == (7, False, ())


@pytest.mark.parametrize(
    ("text", "zone", "message"),
    [
        ("2026-10-05 23:59", "", "no time zone"),
        ("2026-11-01 01:30", "America/New_York", "clocks change"),
        ("2026-03-08 02:30", "America/New_York", "clocks change"),
        ("05/10/2026", "UTC", "year first"),
        ("0026-10-05", "UTC", "mistyped"),
        ("2026-10-05", "America", "not a time zone"),
        ("2026-10-05", "../etc", "not a time zone"),
    ],
)
def test_unclear_times_are_refused(text, zone, message):
    with pytest.raises(AutograderError, match=message):
        parse_time(text, zone)


def test_lengths_of_time():
    lengths = ["90m", "1.5 hours", "1h30m", "1 hr 30 mins"]
    assert {parse_duration(text) for text in lengths} == {timedelta(minutes=90)}
    for text in ["2", "-1d", "2 months", "", "999999w"]:
        with pytest.raises(AutograderError):
            parse_duration(text)
