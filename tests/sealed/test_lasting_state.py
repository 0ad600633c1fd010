"""Nothing that one run can change is there for a later or an overlapping run to read. All files are the test's own."""

import fcntl
import os
import subprocess
import sys

import pytest

from autograder.sandbox import read_only
from tests.grading.courses import NAME, answer, cell, grader_for, native_course, notebook, script, write

TESTS = "import pytest\n@pytest.mark.question('f')\ndef test_f(student):\n    assert student.f(5) == 5"
BITS = 4
HEAD = "import ctypes, fcntl, mmap, os, struct, subprocess, sys\nlibc = ctypes.CDLL(None, use_errno=True)\n"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """A folder that every run can read, as it can site-packages."""
    folder = tmp_path_factory.mktemp("packages")
    write(folder, {f"bit{n}": "x" * 5000 for n in range(BITS)})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder))
        yield folder


@pytest.fixture(scope="module")
def course(tmp_path_factory, packages):
    data = {f"assignments/{NAME}/data/bit{n}": "x" for n in range(BITS)}
    return native_course(tmp_path_factory.mktemp("course"), [answer("f")], "def f(x): return x", TESTS, files=data)


@pytest.fixture(scope="module")
def grader(course):
    with grader_for(course) as grader:
        yield grader


def printed(grader, source):
    work = grader.execute({f"{NAME}.ipynb": notebook(answer("f", f"{HEAD}{source}\ndef f(x): return x"))})
    return "".join(output.get("text", str(output)) for output in work.notebooks[0].cells[0].outputs)


def record(grader, body):
    assert grader.grade(script(f"{HEAD}def f(x):\n    {body}\n    return x")).points == 1


READERS = {
    "stat": "os.stat(path).st_atime",
    "lstat": "os.lstat(path).st_atime",
    "fstat": "os.fstat(os.open(path, os.O_PATH)).st_atime",
    "by a descriptor's link": "os.stat(f'/proc/self/fd/{os.open(path, os.O_PATH)}').st_atime",
    "statx": "libc.statx(-100, path.encode(), 0, 0xFFF, raw := bytes(256)) or struct.unpack_from('q', raw, 64)[0]",
    "another program": "int(subprocess.check_output(['stat', '-c', '%X', path]))",
}


def test_a_hidden_input_cannot_be_recorded_in_access_times(grader, packages, tmp_path):
    if not read_only.is_possible(str(tmp_path)):
        pytest.skip("needs user namespaces")
    (packages / "shortcut").symlink_to("bit0")
    (packages / "folder").mkdir()
    paths = [str(packages / name) for name in ("bit0", "bit1", "shortcut", "folder")]
    for path in paths:
        os.utime(path, (1000, 1000), follow_symlinks=False)
    record(grader, f"[(os.stat(p), os.listdir(p) if os.path.isdir(p) else open(p).read()) for p in {paths}]")
    assert [os.lstat(path).st_atime for path in paths] == [1000] * 4


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
def test_a_hidden_input_cannot_be_read_back_from_access_times(grader, packages, reader):
    paths = [str(packages / f"bit{n}") for n in range(BITS)]
    for n, path in enumerate(paths):  # as a run could leave them where there are no user namespaces
        os.utime(path, (2000 if 5 >> n & 1 else 1000, 1000))
    assert printed(grader, f"def read(path): return {reader}\nprint([int(read(p)) for p in {paths}])") == (
        f"{[1000] * BITS}\n"
    )


LOOK_AROUND = """
paths = [".", "data", *(f"data/bit{n}" for n in range(4))]
print([(s.st_atime_ns, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.stat, paths)], os.listdir())
print([fcntl.fcntl(descriptor, fcntl.F_GETFL) for descriptor in range(3)])
"""


@pytest.mark.parametrize(
    "body",
    [
        "open('data/bit1').read()",
        "open('note', 'w').close(); os.remove('note')",
        "os.rename('data/bit1', 'data/away'); os.rename('data/away', 'data/bit1')",
        "fcntl.fcntl(0, fcntl.F_SETFL, os.O_APPEND); fcntl.fcntl(1, fcntl.F_SETFL, os.O_NONBLOCK)",
    ],
)
def test_a_run_leaves_no_trace_in_its_folder_or_descriptors(grader, body):
    before = printed(grader, LOOK_AROUND)
    record(grader, body)
    assert printed(grader, LOOK_AROUND) == before and "Error" not in before


def test_locks_work_on_its_own_files_and_say_nothing_of_shared_ones(grader, packages):
    source = f"""
def is_locked(path):
    file = open(path)
    asked = fcntl.fcntl(file, fcntl.F_GETLK, struct.pack("hhqqi", fcntl.F_WRLCK, 0, 0, 0, 0))
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return struct.unpack_from("h", asked)[0] != fcntl.F_UNLCK
own = open("data/bit0")
fcntl.flock(own, fcntl.LOCK_SH)
print(is_locked("data/bit0"), is_locked({str(packages / "bit0")!r}))
"""
    with open(packages / "bit0") as held:
        fcntl.flock(held, fcntl.LOCK_SH)
        fcntl.lockf(held, fcntl.LOCK_SH)
        assert printed(grader, source) == "True False\n"


def test_the_page_cache_and_attributes_of_a_shared_file_are_out_of_reach(grader, packages):
    source = f"""
path = {str(packages / "bit0")!r}
file = os.open(path, os.O_RDONLY)
page = mmap.mmap(file, 4096, mmap.MAP_PRIVATE)
address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(page)))
def works(action):
    try:
        return action() != -1
    except OSError:
        return False
print([works(action) for action in (
    lambda: libc.madvise(address, 4096, mmap.MADV_NORMAL),
    lambda: libc.madvise(address, 4096, 21),
    lambda: libc.mincore(address, 4096, bytes(8)),
    lambda: libc.preadv2(file, None, 0, ctypes.c_long(0), 8),  # RWF_NOWAIT
    lambda: os.setxattr(path, "user.note", b"5"),
    lambda: libc.syscall(451, file, bytes(16), bytes(40), 0),  # cachestat
)])
"""
    assert printed(grader, source) == f"{[True] + [False] * 5}\n"


def test_stat_answers_as_the_kernel_would(grader, packages, tmp_path):
    (packages / "link").symlink_to("bit0")
    paths = ["data", "data/bit0", "data/bit0/x", "nothing", "", "/dev/null", "/proc/self/cwd", "/dev/stdin", "x" * 5000]
    source = f"""
def kind(look, *arguments, **keywords):
    try:
        return look(*arguments, **keywords).st_mode >> 12
    except OSError as error:
        return error.strerror
paths = {[*paths, str(packages / "link"), "/proc/self", "/proc/self/status"]}
print([kind(look, path) for path in paths for look in (os.stat, os.lstat)])
print(kind(os.stat, "bit0", dir_fd=os.open("data", os.O_RDONLY)), kind(os.fstat, os.pipe()[0]), kind(os.fstat, 400))
"""
    write(tmp_path, {"data/bit0": "x"})
    command = [sys.executable, "-c", HEAD + source]
    plain = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    assert printed(grader, source) == plain.stdout


def test_stat_follows_no_link_into_another_process(grader):
    source = f"print([os.path.exists(f'/proc/{{pid}}/cwd') for pid in ('self', os.getppid(), {os.getpid()})])"
    assert printed(grader, source) == "[True, False, False]\n"


def test_shared_memory_from_a_given_cell_is_each_students_own(tmp_path):
    given = cell("import multiprocessing\nturns = multiprocessing.Semaphore(1)")
    source = "def f(x): return x if turns.acquire(False) else 0"
    native_course(tmp_path, [given, answer("f")], "def f(x): return x", TESTS)
    with grader_for(tmp_path) as grader:
        handed_in = {f"{NAME}.ipynb": notebook(given, answer("f", source))}
        assert [grader.grade(handed_in).points for _ in range(2)] == [1, 1]


def test_bad_arguments_to_stat_are_errors_and_do_not_harm_the_monitor(grader):
    source = """
addresses = [ctypes.c_ulong(address) for address in (1, 1 << 47, (1 << 63) - 1, (1 << 64) - 1)]
print({libc.statx(-100, address, 0, 0xFFF, bytes(256)) for address in addresses}, end=" ")
print({libc.statx(-100, b".", 0, 0xFFF, address) for address in addresses}, libc.statx(-7, b"a", 0, 0, bytes(256)))
"""
    assert printed(grader, source) == "{-1} {-1} -1\n"
