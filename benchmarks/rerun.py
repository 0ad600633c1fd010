"""Time `autograder grade` on a synthetic class, then again with nothing changed, and measure its own memory.

    python benchmarks/rerun.py [--students 500 5000]

Whole commands are timed. "Own" figures are for the coordinating process alone, without the sandboxes. Exits 1 if a
rerun takes more than a fifth of the first run, grades anything, or gives other scores.
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from synthetic import COURSE, write_class

from autograder import export
from autograder.course import load_assignment

NAME = "metrics"
TARGET = 1 / 5
COMMAND = """
import atexit, re, time
from autograder.cli import main
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(time.process_time(), peak()))
main()
"""


def grade(course: Path, label: str) -> tuple[float, str]:
    start = time.perf_counter()
    command = [sys.executable, "-c", COMMAND, "grade", NAME]
    output = subprocess.run(command, cwd=course, stdout=subprocess.PIPE, text=True, check=True).stdout
    seconds = time.perf_counter() - start
    cpu, kilobytes = map(float, output.split()[-2:])
    print(f"  {label}: {seconds:.2f} s; own CPU {cpu:.2f} s, own peak memory {kilobytes / 1024:.0f} MB", flush=True)
    return seconds, output


def measure(course: Path, students: int) -> bool:
    for part in ("assignments", "solutions"):
        shutil.copytree(COURSE / part / NAME, course / part / NAME)
    write_class(course / "submitted", load_assignment(course, NAME), students)
    print(f"{students} students")
    first, _ = grade(course, "first run")
    scores = export(NAME, course=course).data
    again, output = grade(course, "rerun")
    print(f"  the rerun takes {again / first:.1%} of the first run")
    return again <= TARGET * first and "(0 run now)" in output and export(NAME, course=course).data == scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, nargs="+", default=[500])
    met = []
    for students in parser.parse_args().students:
        with tempfile.TemporaryDirectory() as folder:
            met.append(measure(Path(folder), students))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
