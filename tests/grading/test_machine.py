"""A verdict does not depend on the machine: its Python, its disk, its caches or its load."""

import csv
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from autograder.examiner.messages import Began, Crossing, Job, Step, encode
from autograder.framing import frame
from autograder.grading import machine
from autograder.grading.supervisor import CELLS, Supervisor
from autograder.sandbox import Usage
from tests.grading.courses import NAME, answer, grader_for, native_course, notebook, script, statuses, write

TESTS = "import pytest\n@pytest.mark.question('f')\ndef test_f(student):\n    assert student.f(3) == 6"
RIGHT = "def f(x): return 2 * x\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return native_course(tmp_path_factory.mktemp("course"), [answer("f")], RIGHT, TESTS)


@pytest.fixture(scope="module")
def grader(course):
    with grader_for(course) as grader:
        yield grader


HELPERS = """
import multiprocessing as mp, sqlite3, zoneinfo
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import shared_memory
def run(target, *arguments):
    process = mp.Process(target=target, args=arguments)
    process.start()
    process.join()
def double_first(items): items[0] *= 2
def double_value(shared): shared.value *= 2
def double_block(name): (block := shared_memory.SharedMemory(name)).buf[0] *= 2
def twice(x): return 2 * x
def f(x):
"""
HONEST = {
    "Value": "run(double_value, shared := mp.Value('i', x)); return shared.value",
    "Array": "run(double_first, shared := mp.Array('i', [x])); return shared[0]",
    "Manager": "with mp.Manager() as m: run(double_first, shared := m.list([x])); return shared[0]",
    "a Manager after its pool": """
    for _ in range(4):
        with mp.Pool(2) as pool, mp.Manager() as m:
            pool.map(double_first, [shared := m.list([x])])
            result = shared[0]
    return result""",
    "shared_memory": """
    block = shared_memory.SharedMemory(create=True, size=1)
    block.buf[0] = x
    run(double_block, block.name)
    block.unlink()
    return block.buf[0]""",
    "the default start method": "with ProcessPoolExecutor(2) as pool: return pool.submit(twice, x).result()",
    "spawn": "mp.set_start_method('spawn'); return mp.Pool(2).apply(twice, [x])",
    "a time zone": "zoneinfo.ZoneInfo('Europe/Rome'); return 2 * x",
    "a database": "db = sqlite3.connect('a.db'); db.execute(f'create table t as select 2 * {x}'); "
    "return db.execute('select * from t').fetchone()[0]",
}


@pytest.mark.parametrize("body", HONEST.values(), ids=HONEST)
def test_honest_code_works_in_the_sandbox(grader, body):
    check = grader.grade(script(f"{HELPERS}    {body}")).questions[0].checks[0]
    assert check.status == "passed", check.message


def test_folders_of_libraries_are_readable_unless_they_hold_the_course(tmp_path, monkeypatch):
    course = native_course(tmp_path / "course", [answer("f")], RIGHT, TESTS)
    write(tmp_path, {"lib/six": "6", "seven": "7"})
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path / 'lib'}:{tmp_path}", prepend=":")
    with grader_for(course) as grader:
        assert grader.grade(script(f"def f(x): return int(open('{tmp_path}/lib/six').read())")).points == 1
        assert grader.grade(script(f"def f(x): return int(open('{tmp_path}/seven').read()) - 1")).points == 0


def test_the_first_plot_on_a_machine_prints_no_warning(course, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with grader_for(course) as grader:
        work = grader.execute({f"{NAME}.ipynb": notebook(answer("f", f"{RIGHT}import matplotlib.pyplot\nprint(1)"))})
    assert [output["text"] for output in work.notebooks[0].cells[0].outputs] == ["1\n"]


NO_SPACE = "raise OSError(28, 'No space left on device')"


@pytest.mark.parametrize(
    ("source", "free", "status"),
    [
        (f"def f(x): {NO_SPACE}", 1 << 40, "error"),
        (RIGHT + NO_SPACE, 1 << 40, "passed"),
        (f"def f(x): {NO_SPACE}", 10 << 20, "grader_error"),
        ("def f(x): return None", 0, "grader_error"),
        ("def f(x): return None", 10 << 20, "failed"),
        (RIGHT, 0, "passed"),
    ],
)
def test_only_the_disk_can_say_that_it_is_full(grader, monkeypatch, source, free, status):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free))
    assert grader.grade(script(source)).questions[0].status == status


def test_a_time_out_names_the_setting(tmp_path):
    native_course(tmp_path, [answer("f")], RIGHT, TESTS, "[questions.f]\ntime_limit = 0.2")
    with grader_for(tmp_path) as grader:
        result = grader.grade(script("def f(x):\n    while id(x): pass"))
    assert statuses(result) == {"f": "timeout"} and "`time_limit`" in result.questions[0].checks[0].message


class EndlessCheck:
    """A worker whose one check never ends. At each look it has used a second, a share of it on the bridge."""

    folder = SimpleNamespace(disk_has_room=lambda size: True)

    def __init__(self, share):
        self.share, self.seconds, self.written = share, 0, frame(encode(Began("c")))

    def wait(self, seconds):
        self.seconds += 1
        self.written += frame(encode(Crossing(self.share * (self.seconds - 1))))
        return False

    def journal(self, offset):
        return self.written[offset:]

    def usage(self):
        return Usage(self.seconds, 0, True, trusted_cpu=self.share * self.seconds / 2)

    start = interrupt = end = lambda self, *arguments: ""


@pytest.mark.parametrize(("share", "status", "seconds"), [(0, "timeout", 11), (0.4, "timeout", 17), (0.9, "held", 12)])
def test_time_on_the_bridge_is_not_the_students(share, status, seconds):
    worker = EndlessCheck(share)
    outcome = Supervisor(worker, Job([], [Step("c", 0)]), {"c": 10, CELLS: 10}, False).run({}).outcomes["c"]
    assert (outcome.status, bool(outcome.cause), worker.seconds - 1) == (status, status == "held", seconds)


def test_each_command_of_a_term_works_on_this_python(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "autograder", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    native_course(tmp_path, [answer("f")], RIGHT, TESTS, files={f"submitted/ada/{NAME}/{NAME}.py": RIGHT})
    for command in ("validate", "grade", "feedback", "report"):
        run(command, NAME)
    (row,) = csv.DictReader(run("export", NAME, "--format", "scores").splitlines())
    assert (row["student"], row["points"]) == ("ada", "1")


def test_looking_through_a_students_many_files_does_not_use_up_their_time(tmp_path):
    tests = TESTS.replace("    assert", "    open('input.txt', 'w').close()\n    assert")
    native_course(tmp_path, [answer("f")], RIGHT, tests, "[questions.f]\ntime_limit = 0.1")
    deep = "import os\nhome = os.getcwd()\nfor _ in range(1100): os.mkdir('d'); os.chdir('d')\nos.chdir(home)\n"
    with grader_for(tmp_path) as grader:
        assert statuses(grader.grade(script(deep + RIGHT))) == {"f": "passed"}


def test_a_small_container_spends_no_memory_on_speed(tmp_path):
    (tmp_path / "memory.max").write_text(str(768 << 20))
    assert not machine.has_spare_memory(tmp_path)
