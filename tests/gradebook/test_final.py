from fractions import Fraction

import pytest

from autograder.course.model import Question, RubricItem
from autograder.errors import AutograderError
from autograder.gradebook.edit import Conflict
from autograder.gradebook.model import HandIn, Student
from autograder.gradebook.policy import Policy
from autograder.intake.model import Submission
from autograder.results import Outline, QuestionOutline, Status
from tests.gradebook.records import outline, record, result

LAB = outline(code=6, essay=4, manual=["essay"])


@pytest.fixture
def marked(book):
    """Ada has 5 + 3: an override of the tests' 2, and a mark."""
    record(book, LAB, {"ada": result(code=2, essay="first")})
    with book.edit("lab") as edit:
        edit.mark("ada", "essay", Fraction(3))
        edit.override("ada", Fraction(5), "code")
    return book


def test_only_a_complete_grade_has_points(book):
    book.students.put([Student("absent"), Student("left", enrolled=False)])
    results = {
        "blank": result(code=0.1, essay=Status.UNANSWERED),
        "broken": result(code=Status.GRADER_ERROR, essay="text"),
        "held": result(code=Status.HELD, essay="text"),
        "written": result(code=6, essay="text"),
    }
    record(book, LAB, results)
    book.attempts.add("lab", HandIn(Submission("waiting", {"a.py": b""})))
    assert {student: (grade.status, grade.points) for student, grade in book.grades("lab").items()} == {
        "absent": ("missing", None),
        "blank": ("graded", Fraction(1, 10)),
        "broken": ("grader_error", None),
        "held": ("held", None),
        "waiting": ("held", None),
        "written": ("unmarked", None),
    }


def test_a_bonus_counts_but_its_maximum_does_not(book):
    questions = (QuestionOutline("code", Fraction(6)), QuestionOutline("more", Fraction(2), bonus=True))
    record(book, Outline("lab", "Lab", questions), {"ada": result(code=6, more=2)})
    grade = book.grade("lab", "ada")
    assert (grade.points, grade.max_points) == (8, 6)


def test_a_regrade_keeps_decisions_and_a_changed_answer_is_marked_again(marked):
    record(marked, LAB, {"ada": result(code=2, essay="first")}, tests="v2")
    grade = marked.grade("lab", "ada")
    assert (grade.points, grade.flags) == (8, ())
    record(marked, LAB, {"ada": result(code=2, essay="second")}, tests="v2")
    grade = marked.grade("lab", "ada")
    assert (grade.points, grade.flags) == (None, ("the answer to essay changed after its mark",))
    assert (grade.status, grade.questions[1].waits) == ("unmarked", True)
    with marked.edit("lab") as edit:
        assert edit.mark("ada", "essay", Fraction(3))
    assert marked.grade("lab", "ada").flags == ()


def test_an_override_that_mended_tests_have_overtaken_is_flagged(marked):
    regraded = result(code=6, essay="first")
    regraded.questions[0].answer_digest = "2"
    record(marked, LAB, {"ada": regraded}, tests="v2")
    grade = marked.grade("lab", "ada")
    assert (grade.points, grade.flags) == (8, ("the tests now give code 6, which is more than its override",))


def test_removing_a_question_and_putting_it_back_loses_nothing(marked):
    record(marked, outline(code=6, new=1), {"ada": result(code=2, new=1)}, tests="v2")
    grade = marked.grade("lab", "ada")
    assert (grade.points, grade.max_points) == (6, 7)
    assert grade.flags == ("essay is no longer a question, so its mark is kept but not counted",)
    record(marked, LAB, {"ada": result(code=2, essay="first")})
    assert marked.grade("lab", "ada").points == 8


@pytest.mark.parametrize(("maximum", "points"), [(8, 8), (2, 7)])
def test_reweighting_keeps_a_mark_within_the_maximum_and_flags_it(marked, maximum, points):
    record(marked, outline(code=6, essay=maximum, manual=["essay"]), {"ada": result(code=2, essay="first")}, tests="v2")
    grade = marked.grade("lab", "ada")
    assert grade.points == points
    assert grade.flags == (f"the mark for essay was given out of 4, and the maximum is now {maximum}",)


def test_an_answer_that_was_blanked_loses_its_mark_until_it_comes_back(marked):
    record(marked, LAB, {"ada": result(code=2, essay=Status.UNANSWERED)})
    grade = marked.grade("lab", "ada")
    assert (grade.points, grade.questions[1].waits) == (5, False)
    record(marked, LAB, {"ada": result(code=2, essay="first")})
    assert marked.grade("lab", "ada").points == 8
    with marked.edit("lab") as edit:
        edit.override("ada", Fraction(4), "essay")
    record(marked, LAB, {"ada": result(code=2, essay=Status.UNANSWERED)})
    assert marked.grade("lab", "ada").points == 5


@pytest.mark.parametrize(
    ("tests", "shape", "points"),
    [("v2", {"a": 5}, None), ("v1.newer", {"a": 10}, None), ("v1.newer", {"a": 5}, 4), ("v1+unsealed", {"a": 5}, 4)],
)
def test_a_result_from_other_tests_gives_no_points(book, tests, shape, points):
    record(book, outline(a=5), {"ada": result(a=4)})
    record(book, outline(**shape), {}, tests=tests)
    grade = book.grade("lab", "ada")
    assert grade.points == points
    assert grade.stale == ("autograder grade lab" in grade.problem) == (points is None)


def test_the_best_attempt_is_not_chosen_among_stale_results(book):
    record(book, outline(a=5), {"ada": result(a=1)})
    record(book, outline(a=5), {"ada": result(a=2)}, tests="v2")
    with book.edit("lab") as edit:
        edit.set_policy(Policy(count="best"))
    assert book.grade("lab", "ada").stale


def test_withdrawing_an_override_takes_its_comment_and_brings_back_the_markers(marked):
    for change in [
        lambda edit: edit.comment("ada", "Name the leak", "essay"),
        lambda edit: (edit.override("ada", Fraction(0), "essay"), edit.comment("ada", "Copied", "essay")),
        lambda edit: (edit.override("ada", Fraction(0)), edit.comment("ada", "See me")),
        lambda edit: (edit.override("ada", None, "essay"), edit.override("ada", None)),
    ]:
        with marked.edit("lab") as edit:
            change(edit)
    grade = marked.grade("lab", "ada")
    assert (grade.points, grade.comment, grade.questions[1].comment) == (8, "", "Name the leak")


def test_a_rubric_item_that_is_reworded_or_removed_here_stays_so(marked):
    filed = [Question("essay", rubric=(RubricItem("Names the leak", Fraction(1)), RubricItem("Brief", Fraction(2))))]
    with marked.edit("lab") as edit:
        edit.read_rubrics(filed)
        edit.mark("ada", "essay", items=[1, 2])
        edit.rubric_item("essay", 1, Fraction(1), "Says what goes wrong")
        edit.remove_rubric_item("essay", 2)
    with marked.edit("lab") as edit:
        assert not edit.read_rubrics(filed)
        with pytest.raises(AutograderError, match="more than the whole"):
            edit.mark("ada", "essay", Fraction(25), [1])
    offered = [item.text for item in marked.scheme("lab").rubrics["essay"].values() if not item.retired]
    assert (offered, marked.grade("lab", "ada").points) == (["Says what goes wrong"], 6)


def test_undo_steps_back_one_run_at_a_time(marked):
    record(marked, outline(other=3), {"ada": result(other=1), "bob": result(other=2)}, tests="v2")
    marked.runs.undo("lab")
    assert [(grade.points, grade.flags) for grade in marked.grades("lab").values()] == [(8, ())], (
        "bob came with that run"
    )
    assert not marked.students.get("bob").enrolled
    marked.attempts.add("other", HandIn(Submission("bob", {})))
    assert marked.grade("lab", "bob") in marked.grades("lab").values()
    marked.runs.undo("lab")
    assert marked.assignments() == []
    with pytest.raises(AutograderError, match="no run to undo"):
        marked.runs.undo("lab")


def test_marks_follow_their_rubric_items(book):
    def file_says(*items):
        with book.edit("lab") as edit:
            edit.read_rubrics([Question("essay", rubric=tuple(RubricItem(text, Fraction(p)) for text, p in items))])
        return book.grade("lab", "ada").points

    record(book, LAB, {"ada": result(code=0, essay="text")})
    file_says(("Names the leak", 1), ("Gives an example", 2))
    with book.edit("lab") as edit:
        edit.mark("ada", "essay", Fraction(1, 2), [1])
        edit.rubric_item("essay", 1, Fraction(2))
    assert file_says(("Names the leak", 1), ("Gives an example", 2)) == 2.5, "a marker's change outlasts a regrade"
    assert file_says(("Is brief", 1), ("Names the leakage", 3)) == 3.5, "moved, reworded and reweighted"
    assert file_says(("Is brief", 1)) == 3.5, "removed"
    assert [item.text for item in book.scheme("lab").rubrics["essay"].values() if not item.retired] == ["Is brief"]
    assert file_says(("Names the leakage", 9)) == 4, "capped"


def test_a_mark_for_another_answer_is_refused_with_the_rest_of_its_edit(marked):
    before = marked.grade("lab", "ada")
    with pytest.raises(Conflict, match="answer"), marked.edit("lab", ["ada"]) as edit:
        edit.comment("ada", "lost with the rest")
        edit.mark("ada", "essay", Fraction(2), answer="an earlier one")
    assert marked.grade("lab", "ada") == before
