"""Times `autograder grade` on a program beside one fresh pytest process for each student, on the same cores.

    python -m benchmarks.programs [--students 500] [--pytest-students 20]

The suite has 20 tests, half for unittest and half for pytest, and every submission is a distinct file. pytest runs
without a sandbox, in folders that are laid out beforehand, and only for the first --pytest-students; its time for the
class (~) is scaled from those. It runs once as it is installed here, and once with no plugins, which is its fastest.
Exits 1 if a score differs or the target is missed against either.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from autograder.grading.machine import default_jobs
from autograder.sandbox.folder import write_files
from benchmarks.measuring import Table, differences, measure, our_scores, workplace

TARGET = 10
FUNCTIONS = range(10)
NAME = "shop"


def module(student: int) -> bytes:
    """Two students in three get one of the functions wrong."""
    wrong = student % len(FUNCTIONS) if student % 3 else None
    functions = (f"def price_{n}(items):\n    return sum(items) + {n + (n == wrong)}\n" for n in FUNCTIONS)
    return "\n".join([f"STUDENT = {student}\n", *functions]).encode()


def suite() -> bytes:
    head = ["import unittest", "import pricing", "from pricing import " + ", ".join(f"price_{n}" for n in FUNCTIONS)]
    plain = [f"def test_{n}():\n    assert pricing.price_{n}([1, 2, 3]) == {6 + n}" for n in FUNCTIONS]
    methods = [f"    def test_{n}(self):\n        self.assertEqual(price_{n}([]), {n})" for n in FUNCTIONS]
    return "\n".join([*head, *plain, "class TestEmpty(unittest.TestCase):", *methods, ""]).encode()


def run_pytest(folder: Path, plugins: bool) -> str:
    command = [sys.executable, "-m", "pytest", "-q", "-rp", "--tb=line", "-p", "no:cacheprovider"]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "" if plugins else "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=500)
    parser.add_argument("--pytest-students", type=int, default=20)
    options, table = parser.parse_args(), Table(24, 10, 16, 28)
    students = {f"s{number:04}": module(number) for number in range(options.students)}
    sample = list(students)[: options.pytest_students]
    with workplace(None, NAME) as course:
        write_files(course / "assignments" / NAME, {"pricing.py": b""})
        write_files(course / "solutions" / NAME, {"pricing.py": module(0), "test_pricing.py": suite()})
        write_files(course / "submitted", {f"{name}/{NAME}/pricing.py": data for name, data in students.items()})
        for name in sample:
            write_files(course / "plain" / name, {"pricing.py": students[name], "test_pricing.py": suite()})
        rivals = {}
        for label, plugins in (("pytest, as installed", True), ("pytest, no plugins", False)):
            started = time.perf_counter()
            with ThreadPoolExecutor(default_jobs()) as pool:
                outputs = list(
                    pool.map(partial(run_pytest, plugins=plugins), (course / "plain" / name for name in sample))
                )
            rivals[label] = (time.perf_counter() - started) * len(students) / len(sample)
        ours = measure(course, "autograder", "grade", NAME).seconds
        expected = {
            (name, question): float(output.count(f"PASSED test_pricing.py::{prefix}"))
            for name, output in zip(sample, outputs, strict=True)
            for question, prefix in (("test_pricing", "test_"), ("TestEmpty", "TestEmpty"))
        }
        table.row("", "seconds", "ms a student", "")
        table.row("ours", f"{ours:.1f}", f"{1000 * ours / len(students):.1f}", "")
        for label, theirs in rivals.items():
            note = f"ours is {theirs / ours:.1f}x (target {TARGET})"
            table.row(
                label, f"~{theirs:.1f}", f"{1000 * theirs / len(students):.1f}", note, met=theirs >= TARGET * ours
            )
        table.fail("scores that differ from pytest's", differences(our_scores(course, NAME), expected))
    sys.exit(table.missed)


if __name__ == "__main__":
    main()
