"""Times `autograder grade` on an Otter master beside `otter run` for each student, on the same cores.

    make install-otter
    python -m benchmarks.otter [--students 1000] [--otter-students 12] [--python build/otter/bin/python]

The master has 10 questions of 3 cases each, on functions, arrays and a table, and every submission is a distinct
notebook. Otter runs without Docker or a sandbox, and only for the first --otter-students; its time for the class (~) is
scaled from those. Exits 1 if a score differs or the target is missed.
"""

from __future__ import annotations

import argparse
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from autograder.comparison.otter import Otter
from autograder.course import load_assignment
from autograder.course.notebooks import ANSWER_TAG, RawCell
from autograder.course.otter.handout import cell_json, notebook_bytes
from autograder.grading.machine import default_jobs
from autograder.sandbox.folder import write_files
from benchmarks.measuring import Table, differences, measure, our_scores, workplace

TARGET = 50
NAME = "hw01"
MASTER = f"{NAME}/{NAME}.ipynb"
QUESTIONS = range(10)
GIVEN = "import numpy as np\nimport pandas as pd\nprices = pd.read_csv('prices.csv')"


def answer(number: int, slip: int = 0) -> str:
    n = number + slip
    return (
        f"def total_{number}(items):\n    return sum(items) + {n}",
        f"def scaled_{number}(values):\n    return np.asarray(values) * {n}",
        f"mean_{number} = float(prices['price'].mean()) + {n}",
    )[number % 3]


def cases(n: int) -> list[tuple[str, str]]:
    """Each case's code and saved output."""
    return (
        [(f"total_{n}([])", f"{n}"), (f"total_{n}([1, 2]) == {n + 3}", "True"), (f"total_{n}(range(5))", f"{n + 10}")],
        [
            (f"scaled_{n}([1, 2]).shape", "(2,)"),
            (f"np.allclose(scaled_{n}([0.5, 2]), [{n / 2}, {2 * n}])", "True"),
            (f"scaled_{n}([1])", f"array([{n}])"),
        ],
        [(f"isinstance(mean_{n}, float)", "True"), (f"mean_{n} > 0", "True"), (f"round(mean_{n}, 2)", f"{49.5 + n}")],
    )[n % 3]


def master() -> bytes:
    def cell(kind: str, source: str, output: str = "") -> dict[str, Any]:
        saved = {"output_type": "execute_result", "data": {"text/plain": output}, "metadata": {}, "execution_count": 1}
        return cell_json(RawCell(kind, source), source) | ({"outputs": [saved]} if output else {})

    cells = [cell("raw", "# ASSIGNMENT CONFIG\nfiles: [prices.csv]\nexport_cell: false"), cell("code", GIVEN)]
    for number in QUESTIONS:
        cells += [cell("raw", f"# BEGIN QUESTION\nname: q{number}\npoints: 3"), cell("markdown", f"Question {number}")]
        cells += [cell("raw", "# BEGIN SOLUTION"), cell("code", f"# BEGIN SOLUTION\n{answer(number)}\n# END SOLUTION")]
        cells += [cell("raw", "# END SOLUTION"), cell("raw", "# BEGIN TESTS")]
        cells += [cell("code", "# HIDDEN\n" * (at > 0) + code, text) for at, (code, text) in enumerate(cases(number))]
        cells += [cell("raw", "# END TESTS"), cell("raw", "# END QUESTION")]
    return notebook_bytes([each | {"id": f"c{at}"} for at, each in enumerate(cells)], {})


def submission(released: bytes, student: int) -> bytes:
    """Two students in three get one of the questions wrong."""
    notebook, wrong = json.loads(released), student % len(QUESTIONS) if student % 3 else None
    answers = (cell for cell in notebook["cells"] if ANSWER_TAG in cell["metadata"].get("tags", ()))
    for number, cell in enumerate(answers):
        cell["source"] = f"# Student {student}\n{answer(number, number == wrong)}"
    return json.dumps(notebook).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=1000)
    parser.add_argument("--otter-students", type=int, default=12)
    parser.add_argument("--python", type=Path, default=Path("build/otter/bin/python"), help="the one that has Otter")
    options, table = parser.parse_args(), Table(24, 10, 16, 28)
    students = [f"s{number:04}" for number in range(options.students)]
    sample = students[: options.otter_students]
    with workplace(None, NAME) as course:
        prices = "price\n" + "\n".join(map(str, range(100)))
        write_files(course, {MASTER: master(), f"{NAME}/prices.csv": prices.encode()})
        otter = Otter(course, MASTER, load_assignment(course, MASTER), course, options.python.absolute())
        otter.release()
        released = (course / "dist" / "student" / f"{NAME}.ipynb").read_bytes()
        for number, student in enumerate(students):
            write_files(otter.folder_of(student), {f"{NAME}.ipynb": submission(released, number)})
        started = time.perf_counter()
        with ThreadPoolExecutor(default_jobs()) as pool:
            scores = [score for found in pool.map(otter.grade, ([each] for each in sample)) for score in found]
        theirs = (time.perf_counter() - started) * len(students) / len(sample)
        ours = measure(course, "autograder", "grade", MASTER).seconds
        table.row("", "seconds", "ms a student", "")
        table.row("otter run for each", f"~{theirs:.1f}", f"{1000 * theirs / len(students):.1f}", "")
        note = f"{theirs / ours:.1f}x (target {TARGET})"
        table.row("ours", f"{ours:.1f}", f"{1000 * ours / len(students):.1f}", note, met=theirs >= TARGET * ours)
        expected = {(score.student, score.question): score.points for score in scores}
        table.fail("scores that differ from Otter's", differences(our_scores(course, NAME), expected))
    sys.exit(table.missed)


if __name__ == "__main__":
    main()
