import sys
from functools import partial

import pytest

from autograder.gradebook.model import Student
from tests.gradebook.modes import obeying_modes
from tests.gradebook.records import outline, record, result


@pytest.fixture(autouse=True)
def graded(book):
    book.students.put([Student("ada", "Ada", "Byron", on_roster=True), Student("bob", on_roster=True)])
    record(book, outline(code=6, more=4), {"ada": result(code=3, more=4)}, at="2026-10-06T12:00Z")


def test_history_tells_who_did_what_when_and_why(run, book, tmp_path):
    run("deadline", "lab", "--due", "2026-10-04 23:59", "--timezone", "Europe/Berlin", "--penalty", "10")
    assert "ada, lab: 6 of 10 (was 5 of 10)" in run("extend", "lab", "Ada Byron", "--by", "1d", "--reason", "ill")
    run("override", "lab", "ada", "4,5", "-q", "code", "--reason", "fair try", "--who", "kim", "--comment", "Close")
    text = run("history", "lab", "ada", "--files", "copy")
    for expected in [
        "ada (Ada Byron), lab: 7.5 of 10",
        "overridden by kim; the tests gave 3",
        "Late: 14h 1m",
        "Penalty: 1",
        "attempt 1, handed in 2026-10-06 14:00:00 CEST",
        "gave attempt 1: 7 (code 3, more 4)",
        "prof: extension by 1d [ill]",
        "kim: override for code: 4.5 out of 6 [fair try]",
        "comment for code: Close",
    ]:
        assert expected in text
    assert (tmp_path / "copy/attempt-1/work.py").read_text() == "# ada in run 1"
    assert "policy: due 2026-10-04 23:59:00 CEST" in run("history", "lab")


def test_every_decision_can_be_withdrawn_and_stays_in_the_history(run, book):
    for command, more, points in [("override", ["9"], 9), ("override", ["0", "-q", "more"], 3), ("excuse", [], None)]:
        run(command, "lab", "ada", *more, "--reason", "slip")
        assert book.grade("lab", "ada").points == points
        run(command, "lab", "ada", *more[1:], "--clear", "--reason", "mended")
        assert book.grade("lab", "ada").points == 7
    assert run("history", "lab", "ada").count("withdrawn [mended]") == 3


def test_a_missing_student_can_be_given_points_or_excused(run, book):
    assert "0 of 10 (was missing)" in run("override", "lab", "bob", "0", "--reason", "nothing came")
    assert "nothing was recorded" in run("override", "lab", "bob", "0", "--reason", "again")
    run("excuse", "lab", "cy", "--new-student", "--reason", "joined late")
    assert {question.status for question in book.grade("lab", "cy").questions} == {"excused"}


def test_extra_credit_is_asked_for(run):
    assert "--above-max" in run("override", "lab", "ada", "85", "--reason", "x", code=1)
    assert "11 of 10" in run("override", "lab", "ada", "11", "--above-max", "--reason", "x")


def test_undo_shows_what_moves(run, book):
    record(book, outline(code=6, more=4), {"ada": result(code=1, more=4)}, tests="v2")
    assert "ada  5 -> 7 (+2)  code 1 -> 3" in run("undo", "lab", "--reason", "bad test")
    assert "run 2 undone [bad test]" in run("history", "lab", "ada")


@pytest.mark.skipif(sys.platform != "linux", reason="root must give up its right to ignore modes")
@pytest.mark.parametrize("in_use", [False, True])
def test_a_read_only_course_can_be_read_and_says_why_it_cannot_be_changed(book, tmp_path, in_use):
    command = partial(obeying_modes, tmp_path)
    if not in_use:  # otherwise the grades are still in SQLite's side file
        book.close()
    tmp_path.chmod(0o500)
    try:
        assert "ada,lab,code,3,6" in command("export", "lab").stdout
        if not in_use:
            assert "lab: 7 of 10" in command("history", "lab", "ada").stdout
            assert "must be writable" in command("excuse", "lab", "ada", "--reason", "x").stderr
    finally:
        tmp_path.chmod(0o700)


def test_text_cannot_steer_the_terminal(run):
    run("override", "lab", "ada", "--comment", "\x1b]0;title\x07\rhidden", "--reason", "x")
    assert not {"\x1b", "\x07", "\r"} & set(run("history", "lab", "ada"))


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("override lab ada 5", 2, "--reason"),
        ("override lab ada --reason x", 2, "Give POINTS"),
        ("override lab ada nan --reason x", 2, "not a number"),
        ("override lab ada 5 --reason=", 2, "needs a reason"),
        ("override lab adda 5 --reason x", 1, "Did you mean ada?"),
        ("override lba ada 5 --reason x", 1, "It has: lab"),
        ("override lab ada 1 -q cod --reason x", 1, "It has: code, more"),
        ("override lab ada --clear -q cod --reason x", 1, "It has: code, more"),
        ("override lab ada --attempt 2 --reason x", 1, "they made 1"),
        ("override lab --reason x --above-max -- ada -1", 2, "not between 0"),
        ("extend lab ada --by 2 --reason x", 2, "length of time"),
        ("extend lab ada --until 2026-10-09 --reason x", 1, "no time zone"),
        ("deadline lab --penalty 150", 2, "percentage"),
        ("deadline lab --attempts 0", 2, "limit on attempts"),
        ("deadline lab --timezone Boston", 2, "not a time zone"),
        ("deadline lab --due tomorrow", 2, "is not a time"),
        ("override lab ada 5 --clear --reason x", 2, "takes no new value"),
        ("extend lab ada --by 1d --until 2026-10-09 --reason x", 2, "--by or --until"),
        ("slip-days 1.5", 2, "not a number of days"),
        ("slip-days --extra 1", 2, "needs --student"),
        ("teams lab --team red", 2, "TEAM=ID,ID"),
        ("teams lab --like lba", 1, "no teams to copy"),
        ("review lab --stand", 2, "name a group, or a student"),
        ("review lab abc --stand", 1, "no group 'abc'"),
        ("review lab --student ada --points 1 --reason x", 1, "Nothing of ada's is held"),
        ("undo", 2, "Name the assignment"),
        ("undo --change 9", 1, "no change 9"),
        ("export lab --out grades.ods", 2, ".csv or .xlsx"),
        ("export lab --scale", 2, "for an LMS's grades"),
        ("export lab --format canvas --out-of nan", 2, "not a number"),
        ("marks lab --read nowhere.csv", 2, "does not exist"),
        ("group lab 0a --points 1", 2, "needs a reason"),
        ("group lab 0a --points 1 --clear --reason x", 2, "takes no new"),
        ("grade lab --timezone Boston", 2, "not a time zone"),
        ("serve --url example.edu", 2, "not the address of a site"),
    ],
)
def test_a_mistake_is_named_and_records_nothing(run, book, line, code, message):
    assert message in run(*line.split(), code=code)
    assert book.changes.log("lab") == []
