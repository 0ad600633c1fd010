"""A real Dask scheduler and worker processes, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest
from distributed import Client

import autograder
from tests.grading.courses import NAME, answer, native_course, write

TESTS = """
import pytest
@pytest.mark.question("f")
@pytest.mark.parametrize("x", range(4))
def test_f(student, reference, x): assert student.f(x) == reference.f(x)
"""


@contextmanager
def dask(folder, *arguments, **environment):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    environment = {**os.environ, "TMPDIR": str(folder), **environment}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path):
    """Its address, and a way to start workers."""
    file = tmp_path / "scheduler.json"
    with ExitStack() as running:
        options = ["--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
        running.enter_context(dask(tmp_path, "scheduler", *options))
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")) and time.monotonic() < deadline:
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]

        def start(*environments):
            options = ["worker", address, "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"]
            workers = [running.enter_context(dask(tmp_path, *options, **each)) for each in environments]
            with Client(address, set_as_default=False) as client:
                while len(client.nthreads()) < start.count + len(workers) and time.monotonic() < deadline + 120:
                    time.sleep(0.05)
            start.count += len(workers)
            return workers

        start.count = 0
        yield address, start


def scores(course, **options):
    summary = autograder.grade(NAME, course=course, fresh=True, **options)
    return {student: grade.points for student, grade in summary.grades.items()}


def test_a_cluster_refuses_unfit_workers_and_loses_nothing_with_a_fit_one(tmp_path, cluster):
    course = native_course(tmp_path / "course", [answer("f")], "def f(x): return x", TESTS)
    source = "import time\ndef f(x):\n    time.sleep(0.02)\n    return min(x, {} % 4)  # {}"
    write(course, {f"submitted/s{n}/{NAME}/{NAME}.py": source.format(n, n) for n in range(24)})
    write(tmp_path, {"other/extra-1.0.dist-info/METADATA": "", "lacking/pyseccomp.py": "raise OSError"})
    address, start = cluster

    start({"PYTHONPATH": str(tmp_path / "lacking")}, {"PYTHONPATH": str(tmp_path / "other")})
    with pytest.raises(autograder.AutograderError, match="every worker was refused") as refusal:
        scores(course, cluster=address)
    assert "no sandbox" in str(refusal.value) and "only there: extra-1.0" in str(refusal.value)

    doomed, _ = start({}, {})
    remote = scores(course, cluster=address, progress=lambda done, total: done >= 10 and doomed.kill())
    assert doomed.wait(5) < 0
    assert remote == scores(course) and sum(remote.values()) == 15
