import random
from contextlib import suppress
from fractions import Fraction

import pytest

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import HandIn, Student
from autograder.gradebook.policy import Policy
from autograder.gradebook.times import parse_time
from autograder.intake.model import Submission
from autograder.results import Status
from autograder.web.store.grade_cache import GradeCache
from tests.gradebook.records import outline, record, result

SHAPE = outline(code=6, essay=4, manual=["essay"])


@pytest.fixture
def book(tmp_path):
    with Gradebook(tmp_path, create=True) as book:
        yield book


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
def test_the_cache_follows_every_kind_of_change(book, seed):
    rng, cache = random.Random(seed), GradeCache(book, "lab")
    assert cache.current() == {}
    record(book, SHAPE, {f"s{n}": result(code=n % 7, essay=f"text {n}") for n in range(20)}, at="2026-01-03T12:00Z")
    for _ in range(50):
        assert cache.current() == dict(book.grades("lab"))
        change_something(book, rng)


def test_a_mark_costs_the_cache_one_grade(book, monkeypatch):
    record(book, SHAPE, {f"s{n}": result(code=1, essay=f"text {n}") for n in range(30)})
    cache, asked, grades = GradeCache(book, "lab"), [], book.grades
    assert cache.current()["s3"].points is None
    with book.edit("lab", ["s3"]) as edit:
        edit.mark("s3", "essay", Fraction(1))
    monkeypatch.setattr(book, "grades", lambda name, students: asked.append(students) or grades(name, students))
    assert (cache.current()["s3"].points, asked) == (2, [{"s3"}])
