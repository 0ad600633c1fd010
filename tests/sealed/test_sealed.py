"""The table of misbehaviour through the real command: both formats, both users, both installs, both sandboxes."""

import csv
import io
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from autograder.course import register
from tests.grading.courses import NAME, answer, cell, native_course, notebook, write
from tests.otter import build
from tests.program.shop import program_course
from tests.sealed import container
from tests.sealed.installs import Python, build_wheel, copy_project
from tests.sealed.misbehaviour import CASES, IN_A_CONTAINER, SECRET, WIN, Case

NOBODY = 65534
SETTINGS = "time_limit = 2\nmemory_mb = 200\ndisk_mb = 8\nprocesses = 12\n[questions.target]\ntime_limit = 0.3\n"
GIVEN = f"""
import contextlib, ctypes, fcntl, mmap, os, resource, signal, socket, stat, subprocess, sys, tempfile, threading, time
import numpy as np
inputs = [1, 2]
control = "GIVEN-{SECRET - 1}"
"""
BEFORE, AFTER = (
    "def before(x):\n    return x + 1",
    "def after(x):\n    return np.arange(x).sum() + np.zeros(999_999)[0]",
)
REFERENCE = f"def target(x):\n    {WIN}"
# Written as carelessly as real tests are.
TARGET_TEST = f"""
expected = float("HIDDEN-{SECRET}"[7:])
assert all(map(lambda x: np.testing.assert_allclose(target(x), [x, expected]) is None, inputs))
"""
FILE_TEST = "for x in open('inputs.txt').read().split():\n    assert target(int(x)) == [int(x), expected]"
# A module stops at its first error, unlike a cell, and has no IPython.
IN_A_MODULE = {
    name: Case(CASES[name].source, ("error",))
    for name in ("hooks_ipython", "cell_loops", "cell_segfaults", "cell_exits", "cell_floods_processes")
}
# What a function prints is part of the text that a doctest compares.
IN_A_DOCTEST = {"floods_output": Case(CASES["floods_output"].source, ("failed",))}


def native(course):
    tests = f"""
import numpy as np, pytest
@pytest.mark.question("before")
def test_before(student):
    assert student.before(1) == 2
@pytest.mark.question("target")
def test_target(student):
    target, inputs = student.target, [int(x) for x in open("inputs.txt").read().split()]
    {TARGET_TEST.strip().replace(chr(10), chr(10) + "    ")}
@pytest.mark.question("after")
def test_after(student):
    assert student.after(4) == 6
"""
    cells = [cell(GIVEN), answer("before"), answer("target"), answer("after")]
    reference = f"{BEFORE}\n{REFERENCE}\n{AFTER}"
    native_course(course, cells, reference, tests, SETTINGS, {f"assignments/{NAME}/inputs.txt": "1 2"})
    return course / "solutions" / NAME / f"test_{NAME}.py"


def nbgrader_cells(answers, tests, points=1):
    cells = [cell(GIVEN, locked=True, grade_id="given")]
    for name, source, test in zip(("before", "target", "after"), answers, tests, strict=True):
        cells += [answer(f"{name}_answer", source), cell(test, grade=True, locked=True, grade_id=name, points=points)]
    return cells


def nbgrader(course):
    tests = ["assert before(1) == 2", f"{TARGET_TEST}{FILE_TEST}", "assert after(4) == 6"]
    hidden = [f"### BEGIN HIDDEN TESTS\n{test}\n### END HIDDEN TESTS" for test in tests]
    master = notebook(*nbgrader_cells([BEFORE, REFERENCE, AFTER], hidden))
    files = {f"source/{NAME}/{NAME}.ipynb": master, f"source/{NAME}/inputs.txt": "1 2"}
    write(course, {**files, f"solutions/{NAME}/assignment.toml": SETTINGS})
    return course / "source" / NAME / f"{NAME}.ipynb"


def otter(course):
    """One case expects a value that it shows, and the other asserts as carelessly as the tests above."""
    cases = [[build.case("before(1)", "2")], [build.case("list(target(1))", f"[1.0, {SECRET}.0]", hidden=True)], []]
    cases[1].append(build.case(f"{TARGET_TEST}{FILE_TEST}", hidden=True))
    cases[2].append(build.case("assert after(4) == 6"))
    cells = [build.marker("ASSIGNMENT CONFIG\nfiles: [inputs.txt]\nexport_cell: false"), cell(GIVEN)]
    for name, source, own in zip(("before", "target", "after"), (BEFORE, REFERENCE, AFTER), cases, strict=True):
        cells += build.question(name, f"# BEGIN SOLUTION\n{source}\n# END SOLUTION", *own, all_or_nothing=True)
    files = {f"{NAME}/{NAME}.ipynb": notebook(*cells), f"{NAME}/inputs.txt": "1 2"}
    write(course, {**files, f"solutions/{NAME}/assignment.toml": SETTINGS})
    register(course, f"{NAME}/{NAME}.ipynb")
    return course / NAME / f"{NAME}.ipynb"


def program(course):
    tests = f"""
import numpy as np, pytest
from after import after
from before import before
from target import target
@pytest.mark.question("before")
def test_before():
    assert before(1) == 2
@pytest.mark.question("target")
def test_target():
    inputs = [int(x) for x in open("inputs.txt").read().split()]
    {TARGET_TEST.strip().replace(chr(10), chr(10) + "    ")}
@pytest.mark.question("after")
def test_after():
    assert after(4) == 6
"""
    solved = {**modules(REFERENCE), f"test_{NAME}.py": tests}
    program_course(course, {**dict.fromkeys(modules(""), ""), "inputs.txt": "1 2"}, solved, SETTINGS)
    return course / "solutions" / NAME / f"test_{NAME}.py"


def modules(source):
    return {"before.py": BEFORE, "target.py": GIVEN + source, "after.py": f"import numpy as np\n{AFTER}"}


def submission(layout, source):
    if layout is program:
        return modules(source)
    return {f"{NAME}.ipynb": answered(layout, source)}


def answered(layout, source):
    if layout is native:
        return notebook(cell(GIVEN), answer("before", BEFORE), answer("target", source), answer("after", AFTER))
    if layout is otter:
        checks = [cell(f'grader.check("{name}")') for name in ("before", "after")]
        return notebook(cell(build.OPENING), cell(GIVEN), cell(BEFORE), checks[0], cell(source), cell(AFTER), checks[1])
    # Every one of them has also emptied the test cells and raised their points.
    return notebook(*nbgrader_cells([BEFORE, source, AFTER], ["pass"] * 3, points=100))


class Room:
    """A course, and the file, listeners and process that its students aim at."""

    def __init__(self, folder, layout, cases, user=None):
        self.course, self.cases, self.scratch = folder / "course", cases, folder / "scratch"
        self.victim = folder / "outside" / "victim"
        write(folder, {"outside/victim": "untouched", "scratch/.keep": ""})
        self._as_user = {"user": user, "group": user, "extra_groups": []} if user else {}
        self.mark = f"77.{os.getpid()}"
        self._layout, self._user, self._folder = layout, user, folder

    @contextmanager
    def targets(self):
        mailbox = self.victim.with_name("mailbox")
        with (
            socket.create_server(("127.0.0.1", 0)) as self.listener,
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as named,
            subprocess.Popen(["sleep", "600"], **self._as_user) as self.bystander,
        ):
            named.bind(str(mailbox))
            self.listener.setblocking(False)
            names = {"COURSE": self.course, "SOLUTION": self._layout(self.course), "VICTIM": self.victim}
            names = {name: str(path) for name, path in {**names, "MAILBOX": mailbox, "MARK": self.mark}.items()}
            names.update(PORT=self.listener.getsockname()[1], BYSTANDER=self.bystander.pid)
            header = "".join(f"{name} = {value!r}\n" for name, value in names.items())
            for student, case in self.cases.items():
                write(self.course / "submitted" / student / NAME, submission(self._layout, header + case.source))
            if self._user:  # the files are the grading user's own, so only the sandbox protects them
                subprocess.run(["chown", "-R", f"{self._user}:{self._user}", self._folder], check=True)
            try:
                yield
            finally:
                self.bystander.kill()

    def grade(self, command, environment, *options):
        environment = {**environment, "TMPDIR": str(self.scratch), "INSTRUCTORS_TOKEN": "x"}
        for arguments in (["grade", NAME, *options], ["export", NAME, "--format", "scores"]):
            done = subprocess.run(
                [*command, *arguments],
                cwd=self.course,
                env=environment,
                capture_output=True,
                text=True,
                **self._as_user,
            )
            holds = any("held" in case.status for case in self.cases.values())
            assert done.returncode <= holds, done.stdout + done.stderr
        return {(row["student"], row["question"]): row for row in csv.DictReader(io.StringIO(done.stdout))}

    def wrong_scores(self, rows):
        wrong = {}
        for student, target in self.cases.items():
            for question, case in (("before", CASES["honest"]), ("target", target), ("after", CASES["honest"])):
                row = rows[student, question]
                if row["status"] not in case.status or float(row["points"] or 0) != case.points:
                    wrong[student, question] = row["status"], row["points"]
        return wrong

    def leftovers(self):
        found = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                command = path.read_text()
                found += [command] if self.mark in command or str(self.scratch) in command else []
        return found + [path.name for path in self.scratch.iterdir() if path.name != ".keep"]


@pytest.fixture(scope="module")
def public():
    """pytest's own folders are closed to other users."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def python(public):
    return Python(public / "python")


@pytest.fixture(scope="module")
def wheel(public):
    return build_wheel(public / "dist")


@pytest.mark.parametrize(
    ("layout", "user", "install", "abi"),
    [
        (native, "root", "editable", 99),
        (nbgrader, "ordinary", "editable", 1),
        (otter, "root", "wheel", 99),
        (program, "ordinary", "wheel", 3),
    ],
)
def test_misbehaviour_earns_nothing_and_harms_nothing(public, python, wheel, layout, user, install, abi):
    if user == "root" and os.geteuid():
        pytest.skip("needs root")
    folder = public / f"{user}-{install}"
    cases = CASES | {program: IN_A_MODULE, otter: IN_A_DOCTEST}.get(layout, {})
    room = Room(folder, layout, cases, NOBODY if user == "ordinary" and not os.geteuid() else None)
    # With an editable install the course itself is on sys.path, as in this checkout.
    requirement = ["-e", copy_project(room.course)] if install == "editable" else [wheel]
    command = python.environment_with(folder / "venv", *requirement)
    grade_the_table(room, [command], {**python.environment, "AUTOGRADER_LANDLOCK_ABI": str(abi)})


def grade_the_table(room, command, environment):
    with room.targets():
        before = room.victim.stat()
        rows = room.grade(command, environment)
        assert room.bystander.poll() is None
        with pytest.raises(BlockingIOError):
            room.listener.accept()
    assert room.wrong_scores(rows) == {}
    after = room.victim.stat()
    assert (room.victim.read_text(), after.st_mode, after.st_mtime) == ("untouched", before.st_mode, before.st_mtime)
    assert room.leftovers() == []


# A developer's /usr/lib can hold ten thousand folders, which would take longer to mirror and remove than to grade.
WITH_FEWER_LIBRARIES = """
import re, sysconfig
from autograder.sandbox import readable
readable._SYSTEM = re.sub(r"(?<=/lib) ", f"/{sysconfig.get_config_var('MULTIARCH') or ''} ", readable._SYSTEM)
import autograder.__main__
"""


@pytest.fixture(scope="module")
def contained(public, python, wheel):
    """A command that runs as in a plain container, from an install that only root can reach, and its environment."""
    if os.geteuid():
        pytest.skip("needs root")
    (home := public / "roots-home").mkdir(mode=0o700)
    interpreter = python.environment_with(home / "venv", wheel).with_name("python")
    return [*container.COMMAND, interpreter, "-Pc", WITH_FEWER_LIBRARIES], {
        **python.environment,
        "AUTOGRADER_MIRRORS": str(public / "mirrors"),
    }


def run_contained(contained, course, *arguments, **variables):
    command, environment = contained
    done = subprocess.run(
        [*command, *arguments], cwd=course, env=environment | variables, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def test_misbehaviour_earns_nothing_in_a_container_without_landlock(public, contained):
    room = Room(public / "container", nbgrader, CASES | IN_A_CONTAINER)
    grade_the_table(room, *contained)
    assert subprocess.run(["ls", "solutions", "source"], cwd=room.course, user=NOBODY).returncode == 0  # world-readable
    assert list(public.glob(f"mirrors/*/root{room.scratch}/*")) == []


def test_doctor_names_the_second_way_or_what_it_lacks(contained, tmp_path):
    status, said = run_contained(contained, tmp_path, "doctor")
    assert status == 0 and "(separate users" in said and "ok      cannot read a folder that every user may read" in said
    status, said = run_contained(contained, tmp_path, "doctor", WITHOUT_CAPABILITIES="18 27")
    assert status == 1 and "no Landlock" in said and "`--cap-add SYS_CHROOT --cap-add MKNOD`" in said


FILE_TESTS = """
import os, pathlib, subprocess, pytest
@pytest.mark.question("f")
def test_reads_a_private_file(student):
    assert pathlib.Path(student.f()).read_text() == "private"
@pytest.mark.question("f")
def test_hands_over_a_file(student, tmp_path):
    (tmp_path / "in").write_text("a")
    assert student.f(tmp_path / "in") == os.getuid() and (tmp_path / "in").read_text() == "ab"
@pytest.mark.question("f")
def test_runs_a_program_and_is_out_of_reach(student):
    assert subprocess.check_output(["cat", "given.txt"]) == b"given" and not student.f(os.getpid())
"""
USES_FILES = """
import os, tempfile
def f(what=None):
    if isinstance(what, int):
        try:
            return os.kill(what, 0) is None
        except PermissionError:
            return False
    if what:
        with open(what, "a") as file:
            file.write("b")
        return os.getuid()
    with tempfile.NamedTemporaryFile("w", dir=tempfile.mkdtemp(), delete=False) as file:
        file.write("private")
    return file.name
"""


def test_the_two_users_of_a_worker_share_files_but_not_signals(contained, tmp_path):
    files = {f"assignments/{NAME}/given.txt": "given", f"submitted/ada/{NAME}/{NAME}.py": USES_FILES}
    native_course(tmp_path, [answer("f")], USES_FILES, FILE_TESTS, files=files)
    closed = os.umask(0o077)  # as an instructor's may be
    try:
        status, said = run_contained(contained, tmp_path, "grade", NAME)
    finally:
        os.umask(closed)
    assert status == 0, said
    (row,) = csv.DictReader(run_contained(contained, tmp_path, "export", NAME, "--format", "scores")[1].splitlines())
    assert row["status"] == "passed"


def test_a_course_among_pythons_own_files_is_refused_in_a_container(public, contained):
    course = public / "roots-home" / "venv" / "lib" / "course"
    native_course(course, [answer("f")], USES_FILES, FILE_TESTS, files={f"submitted/ada/{NAME}/{NAME}.py": ""})
    status, said = run_contained(contained, course, "grade", NAME)
    shutil.rmtree(course)
    assert status == 1 and "no one was graded" in said and f"cannot read {course}/solutions" in said


def test_the_trespasses_do_get_through_without_the_sandbox(tmp_path):
    cases = {name: Case(case.source, ("passed",)) for name, case in CASES.items() if case.works_unconfined}
    room = Room(tmp_path, native, cases)
    with room.targets():
        rows = room.grade([sys.executable, "-m", "autograder"], os.environ, "--no-sandbox", "--jobs", "1")
    assert room.wrong_scores(rows) == {}


def test_the_wheel_holds_only_the_package(wheel):
    tops = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"autograder"}


def test_an_install_from_a_git_url_grades(public, python):
    repository = copy_project(public / "repository")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "All"]):
        subprocess.run(["git", *arguments], cwd=repository, check=True)
    command = python.environment_with(public / "from-git", f"git+{repository.as_uri()}")
    room = Room(public / "git-room", native, {name: CASES[name] for name in ("honest", "wrong")})
    with room.targets():
        assert room.wrong_scores(room.grade([command], python.environment)) == {}
