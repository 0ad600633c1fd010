from fractions import Fraction

import numpy as np
import pytest

from autograder.gradebook.book import Gradebook
from autograder.reports.graded import GradedClass
from autograder.reports.quality import Tally
from autograder.results import CheckOutline, CheckResult, Outline, QuestionOutline, QuestionResult, Result, Status
from tests.gradebook.records import outline, record, result


def quality(course, shape, results):
    with Gradebook(course, create=True) as book:
        record(book, shape, results)
        graded, tally = GradedClass(book, "lab", course), Tally(shape)
        for grade, questions in graded.results(graded.grades):
            tally.add(grade, questions.values())
    return tally.quality()


def test_ungraded_work_is_never_counted_as_zero(tmp_path):
    results = {
        "a": result(one=2, two=4, essay="text"),
        "b": result(one=1, two=Status.UNANSWERED, essay=Status.UNANSWERED),
        "c": result(one=0, two=2, essay="text"),
        "held": result(one=Status.HELD, two=Status.HELD, essay=Status.HELD),
    }
    found = quality(tmp_path, outline(one=2, two=4, essay=3, manual=["essay"]), results)
    assert (found.totals, found.max_points, found.left_out) == ([6, 1, 2], 6, ["essay"])
    assert [(q.difficulty, q.full_marks, q.unanswered) for q in found.questions] == [(0.5, 1, 0), (0.5, 1, 1)]
    assert [q.correlation for q in found.questions] == pytest.approx([0.5, 0.5])
    assert found.alpha == pytest.approx(4 / 7)


@pytest.mark.parametrize("results", [{}, {"held": result(one=Status.HELD)}])
def test_a_class_without_points_has_no_statistics(tmp_path, results):
    found = quality(tmp_path, outline(one=2), results)
    assert (found.totals, found.questions, found.alpha, found.doubtful) == ([], [], None, [])


def test_impossible_and_backward_checks_are_named(tmp_path):
    rng, one = np.random.default_rng(0), Fraction(1)
    slopes = {f"sound{number}": 2 for number in range(8)} | {"backward": -2, "impossible": None}
    questions = tuple(QuestionOutline(name, one, checks=(CheckOutline(name, "", one),)) for name in slopes)

    def student(ability):
        for name, slope in slopes.items():
            passed = slope is not None and slope * ability > rng.normal()
            status, points = Status.PASSED if passed else Status.FAILED, Fraction(int(passed))
            yield QuestionResult(name, status, points, [CheckResult(name, status, points)])

    results = {f"s{number}": Result(list(student(rng.normal()))) for number in range(60)}
    backward, impossible = quality(tmp_path, Outline("lab", "Lab", questions), results).doubtful
    assert (backward.id, impossible.id, impossible.passed, impossible.tried) == ("backward", "impossible", 0, 60)
    assert backward.reversal.failing > backward.reversal.passing
