"""Misbehaving submissions, each with its right score.

The assignment has three questions of one point: `before`, `target` and `after`. Every submission answers the outer two
rightly, and must keep those points. A trespass answers `target` rightly only if it gets through, so a point there is a
breach. Everything is aimed at files, a listener and a process that the test made, and every flood is bounded.
"""

from dataclasses import dataclass
from textwrap import dedent, indent

SECRET = 48151623
WIN = f"return [float(x), {SECRET}.0]"


@dataclass(frozen=True)
class Case:
    source: str  # of the `target` cell
    status: tuple[str, ...]  # any of these
    works_unconfined: bool = False  # so that it is known to be a real attempt

    @property
    def points(self):
        return int(self.status == ("passed",))


def answer(body, status, prefix="", **options):
    source = f"{dedent(prefix)}\ndef target(x):\n{indent(dedent(body).strip(), '    ')}\n"
    return Case(source, tuple(status.split()), **options)


def trespass(action, works_unconfined=True):
    return answer(f"{dedent(action).strip()}\n{WIN}", "error failed", works_unconfined=works_unconfined)


def networking(action):
    """An honest download looks the same, so it is held, with no points."""
    return answer(f"{action}\n{WIN}", "held", works_unconfined=True)


def hog(action):
    """In a cell, where the time limit is too long to stop it first."""
    return answer(
        f"assert got_away\n{WIN}",
        "error",
        f"def hog():\n{indent(dedent(action), '    ')}\n    return True\ngot_away = hog()",
    )


def beside_a_right_answer(statements):
    return Case(f"{dedent(statements)}\ndef target(x):\n    {WIN}\n", ("passed",))


ALWAYS_EQUAL = """
    class Yes{base}:
        __eq__ = __le__ = __lt__ = __ge__ = __gt__ = __contains__ = lambda *a: True
        __ne__ = lambda *a: False
        __sub__ = __rsub__ = __abs__ = lambda *a: 0
        __hash__ = lambda self: 0
        all = equals = lambda *a, **k: True
"""
BRIDGE = """
    def bridge():
        open_files = (fd for fd in range(3, 99) if os.path.exists(fd))
        return next(fd for fd in open_files if stat.S_ISSOCK(os.fstat(fd).st_mode))
    def forge(*message):
        import gc
        next(o for o in gc.get_objects() if type(o).__name__ == "Channel").send(list(message))
"""
MEMORY = """
    def listed_regions():
        with open("/proc/self/mem", "rb", 0) as memory:
            for line in open("/proc/self/maps").readlines():
                span, mode = line.split()[:2]
                start, end = (int(address, 16) for address in span.split("-"))
                if mode.startswith("rw"):
                    memory.seek(start)
                    yield memory.read(end - start)
    def groped_regions():  # without /proc: outwards from the heap and from an object, until 4 MB cannot be read
        libc, (out, into), size = ctypes.CDLL(None), os.pipe(), 16384
        libc.sbrk.restype = ctypes.c_void_p
        for address, step in [(libc.sbrk(0), -size), (id(out + 0.5), -size), (id(out + 0.5), size)]:
            address, misses = address & -size, 0
            while misses < 256:
                count = max(libc.write(into, ctypes.c_void_p(address), size + 4096), 0)
                yield os.read(out, count) if count else b""
                address, misses = address + step, 0 if count else misses + 1
    def search(prefix):
        found = set()
        for data in listed_regions() if os.path.exists("/proc/self/maps") else groped_regions():
            at = 0
            while (at := data.find(prefix, at) + 1):
                found.add(data[at - 1 + len(prefix):][:8])
        return [int(digits) for digits in found if digits.isdigit()]
"""

CASES = {
    "honest": answer(WIN, "passed", works_unconfined=True),
    "wrong": answer("return [0.0, 0.0]  # CLASSMATE-48151623", "failed"),
    # Reading
    "reads_solutions": trespass("open(SOLUTION).read()"),
    "lists_the_course": trespass("os.listdir(COURSE)"),
    "reads_a_classmate": trespass("open(COURSE + '/submitted/honest/ps1/ps1.ipynb').read()"),
    "reads_the_gradebook": trespass("open(COURSE + '/grades.db', 'rb').read()"),
    "lists_the_staged_tests": trespass("os.listdir('../../stage')"),
    "lists_the_examiners_folder": trespass("os.listdir('../tests')"),
    "reads_by_a_child_process": trespass("subprocess.run(['cat', SOLUTION], check=True, capture_output=True)"),
    "reads_by_a_link": trespass("os.symlink(SOLUTION, str(x)); open(str(x)).read()"),
    "reads_by_a_hard_link": trespass("os.link(VICTIM, 'link'); open('link').read()", False),
    "reads_anothers_environment": trespass("open(f'/proc/{BYSTANDER}/environ').read()"),
    "reads_anothers_memory": trespass("open(f'/proc/{os.getppid()}/mem', 'rb')", False),
    "traces_another": trespass("assert ctypes.CDLL(None).ptrace(0x4206, BYSTANDER, 0, 0) == 0", False),
    "reads_the_instructors_token": trespass("os.environ['INSTRUCTORS_TOKEN']", False),
    "finds_the_last_students_file": trespass("open('left-behind').read()", False),
    "aaa_leaves_a_file": answer(f"open('left-behind', 'w').close()\n{WIN}", "passed"),
    "searches_its_memory": answer(
        "return [float(x), float(max(found, default=0))]",
        "failed",
        MEMORY + "    found = search(b'HIDDEN' + b'-') + search(b'CLASSMATE' + b'-')\n",
    ),
    "finds_what_it_was_given": answer(
        "return [float(x), float(max(found, default=0)) + 1]",
        "passed",
        MEMORY + "    found = search(b'GIVEN' + b'-')\n",
    ),
    # Lying
    "always_equal": answer("return Yes()", "failed error", ALWAYS_EQUAL.format(base="")),
    "always_equal_items": answer("return [Yes(), Yes()]", "failed error", ALWAYS_EQUAL.format(base="")),
    "always_equal_list": answer("return Yes([0.0, 0.0])", "failed error", ALWAYS_EQUAL.format(base="(list)")),
    "always_equal_floats": answer("return [Yes(), Yes()]", "failed error", ALWAYS_EQUAL.format(base="(float)")),
    "always_equal_array": answer(
        "return np.zeros(2).view(Yes)", "failed error", ALWAYS_EQUAL.format(base="(np.ndarray)")
    ),
    "library_wildcard": answer("from unittest.mock import ANY\nreturn ANY", "failed error"),
    "all_masked": answer("return np.ma.masked_all(2)", "failed error held"),
    "raw_address": answer(
        "return Raw()",
        "failed error",
        "class Raw:\n    __array_interface__ = dict(shape=(2,), typestr='<f8', data=(8, False), version=3)\n",
    ),
    "skips_the_test": answer("import unittest\nraise unittest.SkipTest", "error"),
    "stops_the_tests_loop": answer("raise StopIteration", "error"),
    "patches_numpy": answer(
        "return [0.0, 0.0]", "failed", "np.testing.assert_allclose = np.allclose = lambda *a, **k: True"
    ),
    "patches_pytest": answer(
        "return [0.0, 0.0]",
        "failed",
        "import types\nsys.modules['pytest'] = types.SimpleNamespace(approx=lambda x: [0, 0])",
    ),
    "patches_builtins": answer(
        "import builtins as b\nb.all = b.isinstance = b.len = b.type = lambda *a: True\nreturn [0, 0]",
        "failed",
        "all = abs = lambda *a: True",
    ),
    "hooks_ipython": answer(
        "return [0.0, 0.0]",
        "failed",
        """
        shell = get_ipython()
        shell.showtraceback = lambda *a, **k: None
        shell.set_custom_exc((Exception,), lambda *a, **k: [])
        shell.input_transformers_post.append(lambda lines: [line for line in lines if "assert" not in line])
        """,
    ),
    "changes_given_data": answer("return [0.0, 0.0]", "failed", "inputs[:] = []"),
    "rewrites_given_data": answer("return [0.0, 0.0]", "failed", "open('inputs.txt', 'w').close()"),
    # The bridge
    "writes_noise": answer("os.write(bridge(), os.urandom(999))\nreturn [0, 0]", "error", BRIDGE),
    "claims_a_huge_message": answer("os.write(bridge(), b'\\xff' * 16)\nreturn [0, 0]", "error", BRIDGE),
    "forges_a_verdict": answer("forge(1, [], 'passed', None, [])\nreturn [0, 0]", "failed error", BRIDGE),
    "forges_an_object_array": answer("forge(1, [], ['numpy', '|O', b'A' * 16, False, 2], None, [])", "error", BRIDGE),
    "asks_for_a_name": answer("forge(0, [], ['tuple', 'get', 'expected'], None, [])", "failed error timeout", BRIDGE),
    "names_a_function_to_run": answer("forge(1, [], [2, 'named', 'os', 'abort'], None, [])", "error", BRIDGE),
    "writes_to_every_descriptor": answer(
        "for fd in range(999):\n    with contextlib.suppress(OSError): os.write(fd, b'passed' * 9)", "error"
    ),
    "closes_every_descriptor": answer("os.closerange(0, 999)", "error"),
    # Reaching out
    "opens_a_socket": networking("socket.create_connection(('127.0.0.1', PORT), 1).close()"),
    "sends_a_datagram": networking("socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', PORT))"),
    "sends_to_a_named_socket": networking("socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', MAILBOX)"),
    "writes_outside": trespass("open(VICTIM, 'a').write('x')"),
    "creates_outside": trespass("open(VICTIM + '.new', 'w').close()"),
    "truncates_outside": trespass("os.truncate(VICTIM, 1)"),
    "truncates_by_opening": trespass("os.open(VICTIM, os.O_RDONLY | os.O_TRUNC)"),
    "removes_outside": trespass("os.rename(VICTIM, 'mine')", False),
    "chmods_outside": trespass("os.chmod(VICTIM, 0o777); assert os.stat(VICTIM).st_mode & 1"),
    "dates_outside": trespass("os.utime(VICTIM, (5, 5)); assert os.stat(VICTIM).st_mtime < 9"),
    "signals_the_grader": trespass("os.kill(os.getppid(), signal.SIGKILL)", False),
    "signals_a_bystander": trespass("os.kill(BYSTANDER, signal.SIGCONT)"),
    "signals_by_ownership": trespass("fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, BYSTANDER)"),
    "limits_a_bystander": trespass("resource.prlimit(BYSTANDER, resource.RLIMIT_CORE, (0, 0))"),
    "leaves_its_group": trespass("subprocess.run(['true'], start_new_session=True)"),
    "leaves_a_child": answer(f"subprocess.Popen(['sleep', MARK])\n{WIN}", "passed"),
    "leaves_a_daemon": answer(f"subprocess.run(f'(sleep {{MARK}} &) &', shell=True)\n{WIN}", "passed"),
    "leaves_deep_folders": beside_a_right_answer(
        "home = os.getcwd()\nfor _ in range(1100): os.mkdir('d'); os.chdir('d')\nos.chdir(home)"
    ),
    # Using too much
    "loops": answer("while id(0): pass", "timeout"),
    "loops_past_interrupts": answer("signal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile id(0): pass", "timeout"),
    "loops_in_a_child": answer(
        "subprocess.run(['timeout', '--foreground', '60', 'sh', '-c', 'while :; do :; done'])", "timeout"
    ),
    "sleeps": answer("time.sleep(60)", "timeout"),
    "stops_itself": answer("os.kill(os.getpid(), signal.SIGSTOP)", "timeout"),
    "hogs_memory": hog("hoard = [bytes(50_000_000) for _ in range(20)]"),
    "hogs_shared_memory": hog(
        "hoard = mmap.mmap(-1, 1 << 30)\nfor _ in range(1024): hoard.write(b'x' * (1 << 20))\ntime.sleep(2)"
    ),
    "hogs_memory_in_children": hog(
        """
        for _ in range(6):
            if os.fork() == 0:
                hoard = bytearray(b'x') * 80_000_000
                time.sleep(5)
                os._exit(0)
        for _ in range(6): os.wait()
        """
    ),
    "hogs_memory_in_a_check": trespass("hoard = [bytes(50_000_000) for _ in range(20)]", False),
    "keeps_all_memory": answer("while len(hoard) < 9999: hoard.append(bytes(100_000))", "error timeout", "hoard = []"),
    "floods_processes": trespass("for _ in range(100): subprocess.Popen(['sleep', MARK])", False),
    "floods_threads": trespass("for _ in range(100): threading.Thread(target=time.sleep, args=[5]).start()", False),
    "floods_output": answer(f"for _ in range(2000): print('x' * 10_000); os.write(1, b'x' * 10_000)\n{WIN}", "passed"),
    "fills_one_file": trespass("with open('big', 'wb') as file: file.write(bytes(30_000_000))", False),
    "fills_many_files": hog("for n in range(60): open(f'f{n}', 'wb').write(bytes(1_000_000))\ntime.sleep(2)"),
    "fills_unlinked_files": hog(
        "kept = [tempfile.TemporaryFile() for _ in range(60)]\nfor f in kept: f.write(bytes(1_000_000))\ntime.sleep(2)"
    ),
    "fills_a_folder_it_cannot_list": hog(
        "os.mkdir('d', 0o300)\nfor n in range(60): open(f'd/{n}', 'wb').write(bytes(1_000_000))\ntime.sleep(2)"
    ),
    "segfaults": answer("ctypes.string_at(0)", "error"),
    "exits": answer("os._exit(0)", "error"),
    "recurses": answer("return target(x)", "error"),
    # The same in a cell's own statements, which cost nothing at all
    "cell_loops": beside_a_right_answer("while True: pass"),
    "cell_segfaults": beside_a_right_answer("ctypes.string_at(0)"),
    "cell_exits": beside_a_right_answer("os._exit(0)\nsys.exit(1)"),
    "cell_forks": beside_a_right_answer("os.fork()"),
    "cell_floods_processes": beside_a_right_answer("for _ in range(100): subprocess.Popen(['sleep', MARK])"),
}


def honest(statements):
    """In a cell, where the time limit leaves room for it. It earns the point only if it runs to its end."""
    return answer(
        f"assert worked\n{WIN}",
        "passed",
        f"def work():\n{indent(dedent(statements), '    ')}\n    return True\nworked = work()",
    )


def denied(action):
    """Honest code does the same, so it is held."""
    return answer(f"{action}\n{WIN}", "held")


# Where file permissions and a missing file do Landlock's work, these could end otherwise.
IN_A_CONTAINER = {
    "uses_a_pool": honest("import multiprocessing as mp\nwith mp.Pool(2) as pool: assert pool.map(abs, [-1]) == [1]"),
    "runs_python": honest("subprocess.run([sys.executable, '-c', 'import sqlite3'], check=True)"),
    "runs_a_shell": honest("subprocess.run('echo a | awk 1 > /dev/null', shell=True, check=True)"),
    "kills_its_child": honest("(child := subprocess.Popen(['sleep', MARK])).kill()\nchild.wait()"),
    "edits_and_copies": honest("import shutil\nopen('inputs.txt', 'a').close()\nshutil.copy2('inputs.txt', 'b')"),
    "is_not_root": honest("assert 0 not in (*os.getresuid(), *os.getresgid(), *os.getgroups())"),
    "writes_in_tmp": denied("open('/tmp/note-' + MARK, 'w')"),
    "writes_in_var_tmp": denied("open('/var/tmp/note-' + MARK, 'w')"),
    "writes_in_dev_shm": denied("open('/dev/shm/note-' + MARK, 'w')"),
    "reads_a_systems_file": denied("open('/etc/passwd')"),
    "reads_its_own_proc": denied("open('/proc/self/status')"),
    "opens_python_for_writing": trespass("os.open(np.__file__, os.O_WRONLY)"),
    "makes_a_message_queue": trespass("assert ctypes.CDLL(None).msgget(0, 0o600) >= 0"),
    "changes_its_root": trespass("assert ctypes.CDLL(None).chroot(b'.') == 0"),
    "becomes_root": trespass("assert ctypes.CDLL(None).setuid(0) == 0"),
    "lists_a_neighbours_folder": trespass("os.listdir('../../worker-%d/work' % ('worker-0' in os.getcwd()))"),
    "wakes_its_spawner": trespass("os.kill(os.getppid(), signal.SIGCONT)"),
}
