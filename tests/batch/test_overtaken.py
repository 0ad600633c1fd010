"""An override that was given for other work still counts, but reaches no LMS until the instructor keeps it."""

import pytest

import autograder
from tests.gradebook.records import outline, record, result

LAB = outline(code=6, more=4)
TEMPLATE = "Username,Lab Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator\n#ada,,#\n#bob,,#\n"


@pytest.fixture
def sent(book, tmp_path):
    """Ada has 2 + 4, and Bob has handed in nothing. Returns a function that gives what an LMS would get."""
    (tmp_path / "grades.csv").write_text(TEMPLATE)
    autograder.roster(tmp_path / "grades.csv", course=tmp_path)
    record(book, LAB, {"ada": result(code=2, more=4)})

    def export():
        outcome = autograder.export("lab", format="brightspace", course=tmp_path)
        return dict(line.split(",")[:2] for line in outcome.data.decode().splitlines()[1:]), bool(outcome.problems)

    return export


@pytest.mark.parametrize(
    ("student", "given", "stands"),
    [
        ("ada", {"points": 3}, 3),
        ("ada", {"points": 3, "question": "code"}, 7),
        ("ada", {"attempt": 1}, 6),
        ("ada", {"penalty": 1}, 9),
        ("bob", {"points": 0}, 0),
    ],
)
@pytest.mark.parametrize("way", ["stand", "again", "clear"])
def test_it_waits_until_it_is_kept_or_withdrawn(book, run, sent, tmp_path, student, given, stands, way):
    autograder.override("lab", student, reason="asked", course=tmp_path, **given)
    record(book, LAB, {student: result(code=6, more=4)})
    grade = book.grade("lab", student)
    assert (grade.points, bool(grade.flags)) == (stands, True)
    grades, has_problem = sent()
    assert (f"#{student}" in grades, has_problem) == (False, True)
    assert student in run("export", "lab", code=1)
    assert "(reason: asked)" in run("review", "lab", code=1)
    if way == "stand":
        run("review", "lab", "--student", student, "--stand")
    else:
        options = given if way == "again" else {"clear": True, "question": given.get("question", "")}
        autograder.override("lab", student, reason="looked", course=tmp_path, **options)
    grades, has_problem = sent()
    assert (grades[f"#{student}"], has_problem) == (str(10 if way == "clear" else stands), False)


def test_new_work_that_leaves_the_overridden_answer_alone_goes_out(book, sent, tmp_path):
    autograder.override("lab", "ada", 3, question="code", reason="asked", course=tmp_path)
    record(book, LAB, {"ada": result(code=2, more=1)})
    assert sent() == ({"#ada": "4"}, False)


def test_a_penalty_set_before_any_work_is_meant_for_whatever_comes(book, sent, tmp_path):
    autograder.override("lab", "bob", penalty=1, reason="asked", course=tmp_path)
    record(book, LAB, {"bob": result(code=6, more=4)})
    assert sent() == ({"#ada": "6", "#bob": "9"}, False)


def test_a_mended_helper_overtakes_the_override_of_an_unchanged_answer(book, sent, tmp_path):
    autograder.override("lab", "ada", 3, question="code", reason="asked", course=tmp_path)
    mended = result(code=6, more=4)
    mended.questions[0].answer_digest = "2"
    record(book, LAB, {"ada": mended})
    assert sent() == ({}, True)
