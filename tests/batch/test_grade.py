import re
import signal
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from functools import partial

import pytest

import autograder
from autograder.batch import waiting
from autograder.batch.graders import grader_for
from autograder.course import load_assignment
from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import HandIn
from autograder.grading.supervisor import GraderFault
from autograder.intake.model import Submission
from tests.batch.lab import HALF, RIGHT, TESTS, WRONG, Lender, hand_in, notebook, warm_grader, write, write_course
from tests.gradebook.real_nbgrader import nbgrader_gradebook
from tests.nbgrader import build


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with warm_grader(tmp_path_factory.mktemp("course")) as warm:
        yield warm


@pytest.fixture
def course(tmp_path):
    hand_in(write_course(tmp_path), ada=RIGHT, bob=HALF, cy=WRONG)
    return tmp_path


@pytest.fixture
def lender(grader, monkeypatch):
    lender = Lender(grader)
    monkeypatch.setattr("autograder.grading.grader.Grader", lender)
    return lender


@pytest.fixture
def grade(course, lender):
    return partial(autograder.grade, "lab", course=course)


def points(summary):
    return {student: grade.points for student, grade in summary.grades.items()}


def runs(course):
    with Gradebook(course) as book:
        return book.runs.all("lab")


def test_a_rerun_does_only_what_changed(course, grade, lender):
    first = grade()
    assert (points(first), first.graded, first.needs_instructor) == ({"ada": 4, "bob": 2, "cy": 0}, 3, False)
    again = grade()
    assert (points(again), again.graded, again.moves) == (points(first), 0, [])
    assert (len(lender.started), len(runs(course))) == (1, 1)
    hand_in(course, cy=RIGHT + " + 0", dee=HALF)
    changed = grade()
    assert (points(changed), changed.graded) == ({"ada": 4, "bob": 2, "cy": 4, "dee": 2}, 1)
    assert grade(fresh=True).graded == 3
    assert lender.started[-1]["time_limits"] == first.outline.time_limits != {}
    assert grade(allow_unsealed=True).graded == 3


def test_a_rubric_and_a_deadline_change_without_regrading(course, grade, lender):
    grade()
    rubric = course / "solutions/lab/rubric.toml"
    write(rubric, rubric.read_text().replace("2", "1"))
    autograder.deadline("lab", due="2026-10-05", timezone="UTC", course=course)
    assert (grade().graded, len(lender.started), len(runs(course))) == (0, 1, 1)
    with Gradebook(course) as book:
        assert book.scheme("lab").rubrics["essay"][1].points == 1


def test_a_grader_error_is_no_zero_and_is_never_reused(grade, grader, monkeypatch):
    def fail(*_, **__):
        raise GraderFault("out of pipes")

    with monkeypatch.context() as patch:
        patch.setattr(grader, "_at_a_worker", fail)
        failed = grade()
    assert failed.needs_instructor
    assert {(g.status, g.points, g.problem) for g in failed.grades.values()} == {("grader_error", None, "out of pipes")}
    assert points(grade()) == {"ada": 4, "bob": 2, "cy": 0}


def test_an_interrupted_run_keeps_its_work_and_carries_on_as_one_run(course, grade):
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        grade(progress=interrupt)
    with Gradebook(course) as book:
        assert sorted(g.status for g in book.grades("lab").values()) == ["graded", "graded", "held"]
    resumed = grade()
    assert (points(resumed), resumed.graded) == ({"ada": 4, "bob": 2, "cy": 0}, 1)
    assert [run.finished for run in runs(course)] == [True]


def test_two_runs_at_once_record_each_attempt_once(course, grade):
    both_started = threading.Barrier(2, timeout=60)
    with ThreadPoolExecutor() as pool:
        both = [pool.submit(grade, progress=lambda done, total: done or both_started.wait()) for _ in range(2)]
    for summary in (future.result() for future in both):
        assert points(summary) == {"ada": 4, "bob": 2, "cy": 0}
        assert [grade.attempts for grade in summary.grades.values()] == [1, 1, 1]
    assert len(runs(course)) == 1


def test_a_first_dry_run_makes_no_gradebook(course, grade):
    assert points(grade(dry_run=True)) == {"ada": 4, "bob": 2, "cy": 0}
    assert not list(course.glob("grades.db*"))


def test_one_student_and_stored_work(course, grade):
    assert points(grade(students="bob")) == {"bob": 2}
    assert points(grade(stored=True, fresh=True)) == {"bob": 2}
    with pytest.raises(AutograderError, match="no student 'eve'"):
        grade(students=["eve"])


def test_undo_takes_back_the_wrong_folder_and_grading_it_again_reuses_results(course, grade):
    grade()
    write(course / "other/ada.py", WRONG)
    assert points(grade(course / "other"))["ada"] == 0
    assert [(move.student, move.after) for move in autograder.undo("lab", course=course).moves] == [("ada", 4)]
    assert points(grade(stored=True))["ada"] == 4
    again = grade(course / "other")
    assert (points(again)["ada"], again.graded) == (0, 0)


def test_a_roster_read_after_grading_keeps_every_grade(course, grade):
    grade()
    autograder.override("lab", "bob", 3, question="double", reason="appeal", course=course)
    write(course / "class.csv", "student,username,name\n001,ada,Ada Byron\n002,bob,Bob Kahn\n004,dee,Dee Ward\n")
    autograder.roster(course / "class.csv", course=course)
    summary = grade()
    with Gradebook(course) as book:
        assert [summary.grades[book.students.find(s)].points for s in ("001", "002", "cy", "004")] == [4, 3, 0, None]
    assert (len(summary.grades), summary.graded) == (4, 0)
    assert "Graded, but not on the roster: cy." in summary.notes


def test_a_download_with_several_attempts(course, grade):
    autograder.deadline("lab", due="2026-10-05 23:59", timezone="America/New_York", penalty=50, course=course)
    with zipfile.ZipFile(course / "download.zip", "w") as archive:
        for time, code in [("05-23-58-00", HALF), ("06-00-01-00", RIGHT)]:
            archive.writestr(f"Lab_ada_attempt_2026-10-{time}_lab.ipynb", notebook(code))
    summary = grade(course / "download.zip")
    assert (points(summary), summary.grades["ada"].penalty) == ({"ada": 1}, 3)
    assert [move.after for move in autograder.deadline("lab", count="best", course=course).moves] == [2]
    assert (grade(course / "download.zip").graded, len(runs(course))) == (0, 1)


def test_a_warm_grader_grades_uploads_as_part_of_the_last_run(course, grade, lender):
    grade()
    with Gradebook(course) as book, closing(grader_for(load_assignment(course, "lab"), course)) as grader:
        for number, (code, expected) in enumerate([(HALF, 2), (RIGHT, 4)], 1):
            at = datetime.fromisoformat(f"2026-10-0{number}T00:00Z")
            book.attempts.add("lab", HandIn(Submission("cy", {"lab.py": code.encode()}, at), source="web"))
            assert waiting.grade_waiting(book, grader, ["cy"]) == 1
            assert book.grade("lab", "cy").points == expected
    assert (len(lender.started), len(runs(course))) == (2, 1)
    assert points(grade())["cy"] == 4


def test_mending_a_test_from_the_command_line(course, run, book):
    write(course / "solutions/lab/test_lab.py", TESTS.replace("[2, 5]", "[2, 0]"))
    write(course / "submitted/ada/lab/lab.ipynb", notebook(RIGHT, "It is twice."))
    write(course / "submitted/loop.py", "def double(x):\n    while x: pass\n    return 0")
    write(course / "submitted/unreadable/lab/lab.ipynb", "")
    write(course / "submitted/readme.txt", "")
    text = run("grade", "lab", code=1)
    for expected in [
        r"3 graded, 1 held, 1 unmarked",
        r"double +3.00 +4 +2 +0",
        r"Time-outs \(1\)\n  loop",
        r"Held \(1\)\n  unreadable: \S",
        "readme.txt",
    ]:
        assert re.search(expected, text), text
    run("excuse", "lab", "unreadable", "--reason", "ill")
    write(course / "marks.csv", "student,essay\nada,1.5")
    run("marks", "lab", "--read", "marks.csv")
    run("override", "lab", "cy", "1", "-q", "double", "--reason", "effort")
    before = book.grades("lab")

    write(course / "solutions/lab/test_lab.py", TESTS)
    chosen = ["--student", "ada", "--student", "bob", "--student", "cy"]
    text = run("grade", "lab", "--dry-run", *chosen)
    assert re.search(r"would move: 2.*\n  bob   4 -> 2 \(-2\)  double 4 -> 2\n  loop  2 -> held", text), text
    assert book.grades("lab") == before
    assert "bob   4 -> 2 (-2)" in run("grade", "lab", *chosen)
    assert [book.grade("lab", student).points for student in ("ada", "bob", "cy")] == [5.5, 2, 1]
    assert "test_double[5]: failed" in run("history", "lab", "bob")
    run("undo", "lab")
    assert book.grades("lab") == before


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_command_resumes(course, grade, stop):
    hand_in(course, **{f"s{number}": f"{RIGHT} + 0 * {number}" for number in range(9)})
    script = f"""
import os
from autograder.batch import waiting
from autograder.cli import main
from autograder.gradebook.store.runs import Runs
waiting.SAVE_RESULTS, assign, calls = 3, Runs.assign, []
def stop_in_the_second_save(*arguments):
    assign(*arguments)
    calls.append(arguments)
    if len(calls) == 2:
        os.kill(os.getpid(), {int(stop)})
Runs.assign = stop_in_the_second_save
main(["grade", "lab", "--jobs", "1"])
"""
    stopped = subprocess.run([sys.executable, "-c", script], cwd=course, capture_output=True, text=True)
    assert (stopped.returncode, "Interrupted" in stopped.stderr) == (
        (1, True) if stop == signal.SIGINT else (-9, False)
    )
    resumed = grade()
    assert 0 < resumed.graded < 12
    assert sorted(points(resumed).values()) == [0, 2] + [4] * 10


def test_nbgraders_zero_for_late_work_is_never_dropped_in_silence(tmp_path, run):
    cells = [
        build.answer(f"### BEGIN SOLUTION\n{RIGHT}\n### END SOLUTION", "code"),
        build.graded("assert double(3) == 6", "t"),
    ]
    write(tmp_path / "source/lab/lab.ipynb", build.notebook(cells))
    write(tmp_path / "nbgrader_config.py", 'c.LateSubmissionPlugin.penalty_method = "zero"')
    for student, day in [("ada", 5), ("bob", 6)]:
        write(tmp_path / f"submitted/{student}/lab/lab.ipynb", build.notebook(cells))
        write(tmp_path / f"submitted/{student}/lab/timestamp.txt", f"2026-10-0{day} 12:00:00.000000 UTC")
    with nbgrader_gradebook(tmp_path / "gradebook.db") as theirs:
        theirs.add_assignment("lab", duedate="2026-10-05 23:59:00 UTC")
    assert "Run `autograder import`" in run("grade", "lab", code=1)
    run("import")
    assert points(autograder.grade("lab")) == {"ada": 1, "bob": 0}
    run("deadline", "lab", "--penalty", "0")
    assert points(autograder.grade("lab")) == {"ada": 1, "bob": 1}


def test_no_submissions_is_said_before_anything_starts(tmp_path, run):
    write_course(tmp_path)
    assert "submitted does not exist" in run("grade", "lab", code=1)
    assert "nowhere does not exist" in run("grade", "lab", "nowhere", code=2)
    assert not (tmp_path / "grades.db").exists()
