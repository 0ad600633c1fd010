"""Real nbgrader is the oracle, through the tool that instructors use."""

from autograder import compare
from tests.nbgrader.build import answer, given, graded, hidden, manual, snapshot, write_course


def test_scores_agree_except_for_a_listed_departure(tmp_path):
    cells = [
        given("import warnings\nDATA = [3, 1, 2]", "data"),
        answer("def top(a):\n    ### BEGIN SOLUTION\n    return max(a)\n    ### END SOLUTION", "top"),
        graded("assert top([1]) == 1\n" + hidden("assert top(DATA) == 3"), "test_top", 2),
        answer("total = 0\n### BEGIN SOLUTION\ntotal = sum(DATA)\n### END SOLUTION", "total"),
        graded("(total >= 0) + 2 * (total == 6)", "partial", 3),
        graded("warnings.warn('old')\nassert total == 6", "warns"),
        manual("Because.", "why"),
    ]
    course = write_course(tmp_path / "course", {"source/ps1/a.ipynb": cells})
    before = snapshot(course)
    comparison = compare("ps1", course=course)
    assert (comparison.scores, comparison.checks, comparison.unsealed) == (12, 3, {})
    assert [(each.student, each.question, each.cause) for each in comparison.differences] == [
        ("perfect", "warns", "warnings and stderr cost nothing")
    ]
    assert snapshot(course) == before
