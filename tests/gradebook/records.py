"""Fills a gradebook with given results, for tests of what is computed from them."""

from datetime import datetime
from fractions import Fraction

from autograder.gradebook.model import HandIn
from autograder.intake.model import Submission
from autograder.results import Outline, QuestionOutline, QuestionResult, Result, Status, exact


def outline(assignment="lab", manual=(), **max_points):
    """outline(code=6, essay=4, manual=["essay"])"""
    questions = tuple(QuestionOutline(name, exact(points), name in manual) for name, points in max_points.items())
    return Outline(assignment, assignment.title(), questions)


def result(**questions):
    """A number is a question's points, a Status a question without any, and other text a written answer."""
    return Result([_question(name, value) for name, value in questions.items()])


def _question(name, value):
    if isinstance(value, Status):
        return QuestionResult(name, value, Fraction() if value is Status.UNANSWERED else None)
    if isinstance(value, str):
        return QuestionResult(name, Status.UNMARKED, None, answer=value, answer_digest=value)
    return QuestionResult(name, Status.PASSED if value else Status.FAILED, exact(value), answer_digest=str(value))


def record(book, shape, results, *, at=None, late=None, tests="v1"):
    """One run, in which each student of `results` hands in new work at the time `at` and gets that result."""
    name, at = shape.assignment, datetime.fromisoformat(at) if isinstance(at, str) else at
    with book.database.write():
        run = book.runs.start(name, tests)
        outline_id = book.runs.add_outline(name, tests, shape)
        work = [Submission(student, {"work.py": f"# {student} in run {run}".encode()}, at) for student in results]
        book.attempts.take_in(name, [HandIn(submission, late) for submission in work], lambda: run)
        stored = book.attempts.of(name)
        attempts = [max(stored[student], key=lambda attempt: attempt.id) for student in results]
        if attempts:
            ids = book.runs.add_results(outline_id, [(a.digest, results[a.student]) for a in attempts])
            book.runs.assign(run, zip([attempt.id for attempt in attempts], ids, strict=True))
        book.runs.update(run, outline=outline_id, finished=True)
