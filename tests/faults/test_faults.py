"""Real `grade` commands, disturbed from outside. benchmarks.faults does many more rounds."""

import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from autograder.grading.machine import default_jobs
from benchmarks import rivals
from benchmarks.faults import NAME, PATIENCE, VICTIMS, Run, make_classroom, one_round
from benchmarks.measuring import our_scores
from benchmarks.workloads import make_workload, write

STUDENTS = 24
BUSY = f"import time\nend = time.monotonic() + {PATIENCE}\nwhile time.monotonic() < end: pass"
STUCK = "def softmax(scores):\n    open('stuck', 'w').close()\n    while id(scores):\n        pass"  # not provable


@pytest.fixture(scope="module")
def classroom(tmp_path_factory):
    return make_classroom(tmp_path_factory.mktemp("faults"), STUDENTS)


@pytest.fixture
def course(classroom):
    with classroom.copy() as course:
        yield course


def test_the_undisturbed_scores_are_those_of_just_running_the_code(classroom, tmp_path):
    workload = make_workload(NAME, tmp_path / "course")
    assert rivals.bare(workload, [list(workload.students(STUDENTS))], tmp_path / "bare").scores == classroom.scores
    assert set(classroom.scores.values()) == {0, 2, 3}


@pytest.mark.parametrize("victim", VICTIMS)
def test_a_killed_process_costs_nothing(classroom, victim):
    _, faults = one_round(classroom, victim, 0.75, random.Random(0))
    assert faults == []


def test_ctrl_c_waits_for_no_student_and_keeps_what_is_done(classroom, course):
    write(course, {f"assignments/{NAME}/assignment.toml": f"time_limit = {10 * PATIENCE}"})
    write(course, {f"submitted/the-last/{NAME}/{NAME}.py": STUCK})
    with closing(Run(course, "--jobs", "1")) as run:
        deadline = time.monotonic() + PATIENCE
        while not any(run.scratch.glob("*/*/*/stuck")):
            assert run.process.poll() is None and time.monotonic() < deadline, run.output
            time.sleep(0.02)
        run.process.send_signal(signal.SIGINT)
        assert (run.wait(), run.leftovers()) == (1, [])
        assert "Interrupted" in run.output and "Traceback" not in run.output
    kept = our_scores(course, NAME)
    assert kept.items() <= classroom.scores.items()
    assert len({student for student, _ in kept}) >= STUDENTS - 3  # a few are in hand at any moment


def test_two_commands_at_once(classroom, course):
    with closing(Run(course)) as first, closing(Run(course)) as second:
        assert second.wait() == 0, second.output
        assert classroom.faults_after(first, course) == []


def test_scores_hold_on_busy_cores_and_in_another_order(classroom, course):
    students = sorted({student for student, _ in classroom.scores})
    shuffled = random.Random(0).sample(students, len(students))
    renamed = {student: f"other-{number:02}" for number, student in enumerate(shuffled)}
    for old, new in renamed.items():
        (course / "submitted" / old).rename(course / "submitted" / new)
    scores = {(renamed[student], question): points for (student, question), points in classroom.scores.items()}
    with ExitStack() as stack:
        for _ in range(default_jobs()):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", BUSY])).kill)
        run = stack.enter_context(closing(Run(course)))
        assert replace(classroom, scores=scores).faults_after(run, course) == []


def test_help_imports_nothing_heavy():
    """The main page loads every command, for its summary."""
    script = """
import sys
before = set(sys.modules)
from autograder.cli import main
main(["--help"], standalone_mode=False)
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names, file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "grade" in done.stdout
    assert set(done.stderr.split()) - {"msgspec", "typing_extensions"} == {"autograder", "click"}
