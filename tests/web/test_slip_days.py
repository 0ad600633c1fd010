"""What a student reads of their slip days gives away no score that is not published."""

from datetime import timedelta

import pytest

import autograder
from autograder.gradebook.times import now
from autograder.web.store.stages import slip_days_after, window
from autograder.web.store.uploads import hand_in
from tests.web.school import HALF, RIGHT, WRONG, notebook


@pytest.mark.parametrize("count", ["best", "latest"])
def test_slip_days_do_not_tell_how_late_work_scored(school, count):
    """Ben's late attempt is no better than his first, and scores 0. Cyd's is better."""
    book, due = school.book, now() + timedelta(hours=1)
    autograder.slip_days(3, course=school.course)
    autograder.deadline("lab", due=due, timezone="UTC", penalty=10, count=count, course=school.course)
    autograder.deadline("next", due=due + timedelta(days=7), penalty=10, cutoff="0", course=school.course)
    school.stage("open", "next")
    late = due + timedelta(hours=30)
    for student, code in {"ben": WRONG, "cyd": RIGHT}.items():
        hand_in(book, "lab", student, {"lab.ipynb": notebook(code)}, late, accept_cost=True)
        hand_in(book, "next", student, {"next.ipynb": notebook(HALF)}, now())
    school.site.assignment("lab").queue.catch_up()
    school.wait_for_grades()
    assert [book.grade("lab", student).slip_days for student in ("ben", "cyd")] == [0, 2]

    def shown(student):
        theirs = window(book, "next", student, now())
        cost = theirs.terms.cost(due + timedelta(days=9))
        return theirs.terms.slip_days_usable, slip_days_after(book, "next", student), theirs.closes, cost

    assert shown("ben") == shown("cyd")
    assert "You can spend 1 slip day here" in school.student("ben").text("/work/next")
    school.stage("published")
    assert (shown("ben")[:2], shown("cyd")[:2]) == ((3, 3), (1, 1))
