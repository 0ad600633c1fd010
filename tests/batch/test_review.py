import re
import shutil
from fractions import Fraction

import pytest

import autograder
from autograder.errors import AutograderError
from autograder.gradebook.editing.decisions import undoable_changes
from autograder.results import CheckOutline, CheckResult, Outline, QuestionOutline, QuestionResult, Result, Status
from tests.batch.lab import HALF, RIGHT, hand_in, notebook, write, write_course
from tests.gradebook.records import outline, record, result

LAB = outline(a=4, b=2)
NO_TORCH, TOO_BIG = "this machine lacks torch", "a value was too large"


def held(*causes):
    """One check of `a` passed, and the others are held."""
    checks = [CheckResult(f"t{n}", Status.HELD, None, f"detail {n}", cause=cause) for n, cause in enumerate(causes)]
    question = QuestionResult(
        "a", Status.HELD, None, checks, answer="import torch\n\x1b[2J", points_if_failed=Fraction(1)
    )
    return Result([question, *result(b=2).questions])


def points(book):
    return {student: grade.points for student, grade in book.grades("lab").items()}


def groups(course):
    return {group.cause: group for group in autograder.review("lab", course=course).groups}


def test_a_group_is_settled_at_once_and_points_go_to_one_student(book, run, tmp_path):
    broken = Result(result(a=Status.GRADER_ERROR, b=Status.GRADER_ERROR).questions, "out of pipes")
    record(book, LAB, {"ada": held(NO_TORCH), "bob": held(NO_TORCH, TOO_BIG), "cy": held(NO_TORCH), "di": broken})
    text, found = run("review", "lab", code=1), groups(tmp_path)
    assert f"{NO_TORCH} (3 students)" in text and "| import torch" in text and "\x1b" not in text
    assert "one student at a time" in run("review", "lab", found[NO_TORCH].id, "--points", 4, "--reason", "x", code=2)
    assert "no score to let stand" in run("review", "lab", "--student", "di", "--stand", code=1)
    run("review", "lab", "--student", "cy", "--points", 4, "--reason", "it is right")
    assert "ada  held -> 3" in run("review", "lab", found[NO_TORCH].id, "--stand")
    assert points(book) == {"ada": 3, "bob": None, "cy": 6, "di": None}
    assert [group.students for group in groups(tmp_path).values()] == [["bob"], ["di"]]
    assert f"the score stands despite: {NO_TORCH}" in run("history", "lab", "ada")
    run("undo", "--change", 2)
    assert groups(tmp_path)[NO_TORCH].students == ["ada", "bob"]


def test_a_cause_in_the_tests_is_shown_once_for_each_check(book, run):
    checks = tuple(CheckOutline(f"t{n}", "", Fraction(1), unsealable="it times itself") for n in range(4))
    shape = Outline("lab", "Lab", (QuestionOutline("a", Fraction(4), checks=checks), LAB.questions[1]))
    record(book, shape, {student: held(*["it cannot run sealed"] * 4) for student in ("ada", "bob", "cy")})
    text = run("review", "lab", code=1)
    assert [text.count(f"t{n} (3 students): detail {n}") for n in range(4)] == [1] * 4
    assert "import torch" not in text and "import torch" in run("review", "lab", "--student", "bob", code=1)
    assert book.grade("lab", "ada").problem.endswith("t0, t1, t2, t3.")


def test_a_zero_stands_only_for_the_work_and_the_cause_that_were_seen(book, tmp_path):
    def regraded(outcome):
        attempt, run = book.grade("lab", "ada").attempt, book.runs.current("lab")
        book.runs.assign(run.id, [(attempt.id, book.runs.add_results(run.outline, [(attempt.digest, outcome)])[0])])
        return points(book)["ada"]

    record(book, LAB, {"ada": held(NO_TORCH)})
    autograder.review("lab", student="ada", stand=True, course=tmp_path)
    assert [regraded(each) for each in (held(TOO_BIG), result(a=4, b=2), held(NO_TORCH))] == [None, 6, 3]
    record(book, LAB, {"ada": held(NO_TORCH)})
    assert points(book) == {"ada": None}


def test_points_for_held_work_do_not_pass_to_the_next_attempt(book, tmp_path):
    record(book, LAB, {"ada": held(NO_TORCH)})
    assert autograder.review("lab", student="ada", points=4, reason="it is right", course=tmp_path).moves[0].after == 6
    record(book, LAB, {"ada": result(a=0, b=2)})
    assert points(book) == {"ada": 2}


def test_a_held_attempt_that_could_be_the_best_is_not_passed_over(book, tmp_path):
    record(book, LAB, {"ada": held(NO_TORCH), "bob": held(NO_TORCH)})
    record(book, LAB, {"ada": result(a=0, b=2), "bob": result(a=4, b=2)})
    autograder.deadline("lab", count="best", course=tmp_path)
    assert points(book) == {"ada": None, "bob": 6}
    autograder.review("lab", student="ada", stand=True, course=tmp_path)
    assert points(book) == {"ada": 3, "bob": 6}


def test_a_picked_or_replaced_file_keeps_its_time_and_outlasts_the_old_folder(tmp_path, run, book):
    write_course(tmp_path)
    for student, files in {
        "ada": {"one.ipynb": notebook(RIGHT), "two.ipynb": notebook(HALF)},
        "bob": {"lab.ipynb": ""},
        "cy": {"lab.ipynb": ""},
        "di": {"final.ipynb": notebook(RIGHT), "final (2).ipynb": notebook(HALF)},
    }.items():
        for name, text in {**files, "timestamp.txt": "2026-10-06 12:00:00 UTC"}.items():
            write(tmp_path / "submitted" / student / "lab" / name, text)
    write(tmp_path / "mail/bobs work.ipynb", notebook(HALF))
    write(tmp_path / "mail/empty.ipynb", "")
    autograder.deadline("lab", due="2026-10-05", timezone="UTC", penalty="25")
    run("grade", "lab", "-j", 1, code=1)
    listing = run("review", "lab", code=1)
    assert "one.ipynb, two.ipynb" in listing and "To give 0" in listing and "scores stand" not in listing
    assert sorted(group.students for group in groups(tmp_path).values()) == [["ada", "di"], ["bob", "cy"]]
    run("review", "lab", "--student", "di", "--points", 1, "--reason", "agreed")
    with pytest.raises(AutograderError, match="cannot be"):
        autograder.review("lab", student="bob", file="mail/empty.ipynb")
    assert "ada  held -> 2.5" in run("review", "lab", "--student", "ada", "--pick", "one.ipynb")
    before, sent = undoable_changes(), ("review", "lab", "--student", "bob", "--file", "mail/bobs work.ipynb")
    number = re.search(r"undo --change (\d+)", run(*sent))[1]
    assert f"Change {number} is undone: prof took bobs work.ipynb" in run("undo", "--change", number)
    assert undoable_changes() == before and points(book)["bob"] is None
    run(*sent)
    run("review", "lab", "--student", "cy", "--stand")
    run("grade", "lab")
    assert points(book) == {"ada": 2.5, "bob": 0.5, "cy": 0, "di": 1}
    assert {grade.attempts for grade in book.grades("lab").values()} == {1}
    assert "prof: file to grade: one.ipynb" in run("history", "lab", "ada")
    assert "Nothing is held" in run("review", "lab")


def test_the_same_files_from_another_place_are_no_change_of_their_own(tmp_path, book):
    hand_in(write_course(tmp_path), ada=RIGHT, bob=HALF)
    zipped = shutil.make_archive(tmp_path / "class", "zip", tmp_path / "submitted")
    first = autograder.grade("lab", zipped, course=tmp_path, jobs=1)
    assert autograder.grade("lab", course=tmp_path, jobs=1).change is None
    assert [change.id for change in undoable_changes(course=tmp_path)] == [first.change]
    assert autograder.undo("lab", course=tmp_path).run
    assert not book.documents.keys("sources/"), "neither place counts as read"


def test_the_cross_check_lists_differences_and_awards_nothing(tmp_path, run, book):
    peeks = "import sys\ndef double(x):\n    return 2 * x if sys._getframe(1).f_code.co_name == 'test_double' else 0"
    hand_in(write_course(tmp_path), ada=RIGHT, bob=HALF, eve=peeks)
    text = run("grade", "lab", "--cross-check", "-j", 1, code=1)
    assert "passes beside the student's code\n  eve: " in text
    assert points(book) == {"ada": 4, "bob": 2, "eve": 0}
    assert "_getframe" in run("review", "lab", code=1)
    [group] = groups(tmp_path).values()
    run("review", "lab", group.id, "--stand")
    assert "no verdict differs" in run("grade", "lab", "--cross-check")
    assert points(book) == {"ada": 4, "bob": 2, "eve": 0}
