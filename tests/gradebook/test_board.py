import random
from contextlib import suppress
from fractions import Fraction

import pytest

from autograder.errors import AutograderError
from autograder.gradebook.grades.summaries import summaries
from autograder.gradebook.model import HandIn, Student
from autograder.gradebook.policy import Policy
from autograder.gradebook.times import parse_time
from autograder.intake.model import Submission
from autograder.results import Status
from autograder.web.store.grade_cache import GradeCache
from tests.gradebook.records import outline, record, result

SHAPE = outline(code=6, essay=4, manual=["essay"])


def seen(board):
    waiting = board.waiting("essay", "s20")
    return board.summaries(), board.progress(), board.answers("essay"), waiting, board.number("essay", "s30")


def change_something(book, rng):
    student, other = rng.sample(list(book.students.all()), 2)
    theirs = book.attempts.of("lab", [student]).get(student, [])

    def edit(change):
        with book.edit("lab", [student]) as editing:
            change(editing)

    def grade_last():
        run, given = book.runs.current("lab"), result(code=1, essay=rng.choice(["new", Status.UNANSWERED]))
        for attempt in theirs[-1:] if run else ():
            book.runs.assign(run.id, [(attempt.id, book.runs.add_results(run.outline, [(attempt.digest, given)])[0])])

    def new_tests():
        run = book.runs.start("lab", "v2")
        book.runs.update(run, outline=book.runs.add_outline("lab", "v2", outline(code=5, essay=4, manual=["essay"])))

    common = [
        lambda: edit(lambda e: e.mark(student, "essay", rng.choice([None, Fraction(0), Fraction(3)]))),
        lambda: edit(lambda e: e.override(student, Fraction(2), "essay")),
        lambda: edit(lambda e: e.excuse(student, rng.random() < 0.5)),
        lambda: book.attempts.add("lab", HandIn(Submission(student, {"a.py": rng.randbytes(4)}), source="web")),
        lambda: book.attempts.withdraw("lab", theirs[-1:]),
        lambda: book.students.put([Student(rng.choice([student, f"{student}x"]), enrolled=rng.random() < 0.5)]),
        grade_last,
    ]
    rare = [
        lambda: edit(lambda e: e.set_policy(Policy(parse_time("2026-01-01", "UTC"), penalty=Fraction(10)))),
        lambda: book.students.merge(student, other),
        lambda: (new_tests(), book.runs.undo("lab")),
        new_tests,
    ]
    with suppress(AutograderError):
        rng.choice(common * 4 + rare)()


@pytest.mark.parametrize("seed", range(2))
def test_a_board_that_follows_the_changes_equals_a_new_one(book, seed):
    rng, board = random.Random(seed), GradeCache(book, "lab")
    assert seen(board) == ({}, {}, [], [], 1)
    record(book, SHAPE, {f"s{n}": result(code=n % 7, essay=f"text {n}") for n in range(50)}, at="2026-01-03T12:00Z")
    for _ in range(50):
        assert seen(board) == seen(GradeCache(book, "lab"))
        change_something(book, rng)
    assert board.summaries() == summaries(book.grades("lab"))


def test_a_mark_costs_the_board_one_grade(book, monkeypatch):
    record(book, SHAPE, {f"s{n}": result(code=1, essay=f"text {n}") for n in range(30)})
    board, asked, grades = GradeCache(book, "lab"), [], book.grades
    assert board.progress()["essay"].left == 30
    with book.edit("lab", ["s3"]) as edit:
        edit.mark("s3", "essay", Fraction(1))
    monkeypatch.setattr(book, "grades", lambda name, students: asked.append(students) or grades(name, students))
    assert (board.progress()["essay"].left, "s3" in board.waiting("essay", None), asked) == (29, False, [{"s3"}])


def test_grades_stay_as_they_were_read_across_chunks(book):
    book.students.add_missing(["absent"])
    record(book, SHAPE, {f"s{n:03}": result(code=n % 7, essay=Status.UNANSWERED) for n in range(520)})
    grades = book.grades("lab")
    with book.edit("lab", ["s519"]) as edit:
        edit.excuse("s519")
    assert [grade.points for grade in grades.values()] == [None, *(n % 7 for n in range(520))]


def test_a_student_is_matched_without_reading_the_class_as_with_it(book):
    people = [Student("Ada", email="A@x.edu", on_roster=True), Student("ADA"), Student("Jörg", on_roster=True)]
    book.students.put([*people, Student("bo", email="shared@x.edu"), Student("cy", email="Shared@x.edu")])
    book.students.set_aliases({("username", "Al"): "Ada", ("former", "al"): "bo", ("canvas", "7"): "cy"})
    directory = book.students.directory()
    for text in ("Ada", "ada", "ADA", "a@X.edu", "shared@x.edu", "al", "AL", "7", "JÖRG", "BO", "", "%"):
        assert book.students.matches(text) == directory.matches(text)
