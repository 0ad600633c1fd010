"""Times `report` beside `grade` on synthetic classes of 500 and 5,000 for the shipped `metrics` assignment.

python benchmarks/report.py [--students 500]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from synthetic import COURSE, write_class

from autograder.course import load_assignment


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} CPU s, {self.megabytes:.0f} MB)"


def measure(course: Path, *command: str) -> Cost:
    """Run `python -m COMMAND` in the course folder."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # nbgrader calls `alembic`
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", *command], cwd=course, stdout=log, stderr=log, env=os.environ | {"PATH": path}
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        log.seek(0)
        assert status == 0, log.read().decode()[-2000:]
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def grade_and_report(students: int) -> tuple[Cost, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        course = Path(folder)
        for part in ("assignments", "solutions"):
            shutil.copytree(COURSE / part / "metrics", course / part / "metrics")
        write_class(course / "submitted", load_assignment(course, "metrics"), students)
        grading, report = (measure(course, "autograder", command, "metrics") for command in ("grade", "report"))
        size = (course / "reports/metrics.html").stat().st_size / 1e6
    print(f"{students} students: grade {grading.seconds:.1f} s, report {report}, page {size:.1f} MB", flush=True)
    return grading, report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=500, help="the smaller class; the larger is ten times that")
    students = parser.parse_args().students
    (grading, small), (_, large) = grade_and_report(students), grade_and_report(10 * students)
    time_ratio, memory_ratio = large.cpu_seconds / small.cpu_seconds, large.megabytes / small.megabytes
    print(f"The report takes {small.seconds / grading.seconds:.0%} of the time of grading.")
    print(f"Ten times the class: {time_ratio:.1f} times the CPU time, {memory_ratio:.1f} times the memory.")
    assert small.seconds <= grading.seconds and time_ratio < 12 and memory_ratio < 12


if __name__ == "__main__":
    main()
