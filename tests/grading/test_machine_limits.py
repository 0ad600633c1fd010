"""Failures that another machine would not have had: less memory, no /proc in a subprocess, and a busy host."""

import os

import pytest
from msgspec.structs import replace

from autograder.candidate import processes
from autograder.candidate.faults import MachineCause
from autograder.course import load_assignment
from autograder.grading import cpu_clock, reruns
from autograder.grading.grader import Grader
from autograder.student.preview import run_visible_checks
from tests.grading.courses import NAME, answer, cell, native_course, notebook

TESTS = 'import pytest\n@pytest.mark.question("f")\ndef test_f(student):\n    assert student.f() == 1'
HOG = "bytearray(300 << 20)"


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    settings = "memory_mb = 150\ntime_limit = 600"
    course = native_course(tmp_path_factory.mktemp("course"), [answer("f")], "def f(): return 1", TESTS, settings)
    with Grader(replace(load_assignment(course, NAME), usual_memory_mb=2048), jobs=1, sandbox=True) as grader:
        yield grader


def verdict(grader, code, above=""):
    work = notebook(cell(f"import os, subprocess as s, sys\n{above}"), answer("f", code))
    ((check,),) = (question.checks for question in grader.grade({f"{NAME}.ipynb": work}, hints=False).questions)
    return check.cause or str(check.status)


def python(code):
    return f"def f(): return len(s.run([sys.executable, '-Sc', {code!r} + '; print()'], capture_output=True).stdout)"


@pytest.mark.parametrize(
    ("code", "above", "expected"),
    [
        (f"def f(): return min(1, len({HOG}))", "", MachineCause.MEMORY),
        ("def f(): return min(1, len(table))", f"table = {HOG}", MachineCause.MEMORY),
        (f"def f():\n    try: return min(1, len({HOG}))\n    except Exception: return 0", "", MachineCause.MEMORY),
        (python(HOG), "", MachineCause.MEMORY),
        ("def f(): return 1", f"unused = {HOG}", "passed"),
        (python("open('/proc/self/status')"), "", MachineCause.DENIED),
        (python("open('/proc/' + 'self/status')"), "", MachineCause.DENIED),
        ("def f(): return 1 + os.system('cat /proc/self/stat')", "", MachineCause.DENIED),
        (
            "def f(): return 1 + s.call(['sh', 'a.sh'])",
            "open('a.sh', 'w').write('cat /proc/$$/stat')",
            MachineCause.DENIED,
        ),
        (python("import biopython_extras"), "", MachineCause.PACKAGE),
        ("def f(): return 1 + s.getstatusoutput('blastn_extras -h')[0]", "", MachineCause.PACKAGE),
        ("def f(): return 1 + 0 * os.system('cat /proc/self/stat')", "", "passed"),
        (python("1 / 0"), "", "failed"),
        ("def f(): return 2", "!nvidia-smi-extras\n!cat /proc/self/status", "failed"),
    ],
)
def test_what_only_this_machine_fails_is_held(grader, code, above, expected):
    assert verdict(grader, code, above) == expected


def test_a_preview_tells_the_student_what_the_server_lacks(grader):
    preview, _ = run_visible_checks(grader, {f"{NAME}.ipynb": notebook(answer("f", f"def f(): {HOG}"))})
    assert preview.notes == [f"The visible checks of f gave no verdict on the server: {MachineCause.MEMORY}."]


@pytest.mark.parametrize("command", ["sort /dev/stdin", "sort > /dev/stdout", "diff <(sort a) b"])
def test_a_stream_is_missed_by_its_path_only_where_there_is_none(monkeypatch, command):
    assert processes._missing_path(command) is None
    monkeypatch.setattr(os.path, "lexists", lambda path: False)
    assert processes._missing_path(command).cause is MachineCause.DENIED
    assert processes._missing_path("sort a > /dev/null") is None


@pytest.mark.parametrize(
    ("is_busy", "runs_late", "expected"),
    [
        ([True], [True], reruns.BUSY_HOST),
        ([False], [True, False], "passed"),
        ([False, True], [True, True], reruns.BUSY_HOST),
        ([False, False], [True, True], "timeout"),
    ],
)
def test_where_waiting_counts_a_time_out_stands_only_on_a_quiet_host(grader, monkeypatch, is_busy, runs_late, expected):
    grader.outline  # noqa: B018 - so that the reference has run
    busy, late, run_checks = list(is_busy), list(runs_late), reruns.run_checks

    def run(*arguments, **options):
        logs = run_checks(*arguments, **options)
        if logs and late.pop(0):
            for outcome in reruns.outcomes_of(logs).values():
                outcome.status = reruns.Status.TIMEOUT
        return logs

    monkeypatch.setattr(reruns, "run_checks", run)
    monkeypatch.setattr(cpu_clock, "may_count_waiting", lambda: True)
    monkeypatch.setattr(cpu_clock, "is_running_fast", lambda: busy.pop(0))
    assert verdict(grader, "def f(): return 1") == expected and not busy and not late


@pytest.mark.parametrize(("waits", "expected"), [(0, False), (0.01, True)])
def test_a_clock_runs_fast_if_it_charges_for_rare_long_waits(monkeypatch, waits, expected):
    class Clock:
        readings = now = 0

        def perf_counter(self):
            self.readings += 1
            self.now += (self.readings % 2) * 1e-4 + (self.readings % 50 == 0) * waits
            return self.now

        def thread_time(self):
            return self.now

    monkeypatch.setattr(cpu_clock, "time", Clock())
    assert cpu_clock.is_running_fast() is expected
