"""An exported file leaves alone the grades that somebody gave in the LMS."""

import pytest

TABLES = {
    "canvas": (
        "Student,ID,SIS Login ID,Section,Lab 2 (7)\nPoints Possible,,,,20\n",
        "{0},{1},{0},A,{2}\n",
    ),
    "moodle": (
        "Identifier,Username,Grade,Maximum grade,Last modified (grade)\n",
        "Participant {1},{0},{2},20,{2}\n",
    ),
    "blackboard": ("Username,Last Access,Lab 2 [Total Pts: 20 Score] |7\n", "{0},{1},{2}\n"),
    "brightspace": ("Username,Lab 2 Points Grade <Numeric MaxPoints:20>,End-of-Line Indicator\n", "#{0},{2},#\n"),
}


def read(course, lms, **cells):
    header, row = TABLES[lms]
    course.roster(header + "".join(row.format(name, 30 + at, cell) for at, (name, cell) in enumerate(cells.items())))


@pytest.fixture(params=TABLES)
def lms(request, course):
    """Ada and Bob have points here, and Eve has handed in nothing."""
    read(course, request.param, ada="", bob="", eve="")
    course.give({"ada": 12.126, "bob": 5})
    return request.param


def count(course, lms, **options):
    outcome = course.export(lms, missing_zero=True, **options)
    return int(outcome.summary.split()[0]), " ".join(outcome.problems)


def test_a_grade_given_by_hand_stays_unless_told(course, lms):
    read(course, lms, ada="19.00", bob='"5,00"', eve="15")
    going, problems = count(course, lms)
    assert (going, "ada (19.00 there, 12.126 here), eve (15 there, 0 here)" in problems) == (1, True)
    assert count(course, lms, replace_changed=True) == (3, "")


def test_our_own_earlier_grade_is_replaced(course, lms):
    count(course, lms)
    read(course, lms, ada="12.13", bob="5.00", eve="0.00")
    course.give({"ada": 14, "eve": 3})
    assert count(course, lms) == (3, "")


def test_a_status_is_no_grade_but_a_letter_in_canvas_is(course, lms):
    read(course, lms, ada="B+" if lms == "canvas" else "Needs Grading", bob="N/A", eve="")
    assert count(course, lms)[0] == (2 if lms == "canvas" else 3)
