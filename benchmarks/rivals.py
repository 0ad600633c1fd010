"""Other ways to grade a workload. Each gets one process for each core, and each process its own share of the class."""

from __future__ import annotations

import json
import shutil
import sys
import time
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import mean

from benchmarks.measuring import Scores, measure
from benchmarks.synthetic import Synthetic
from benchmarks.workloads import Workload, cell, hand_in_to_nbgrader, notebook, write

Shares = Sequence[Sequence[Synthetic]]
Homes = Mapping[Path, Sized]  # each process's folder, with its share of the class

BARE = """
import contextlib, json, pathlib
checks = [(q, points, compile(source, q, "exec")) for q, points, source in json.load(open("checks.json"))]
for file in sorted(pathlib.Path("class").iterdir()):
    names, scores = {}, {question: 0 for question, _, _ in checks}
    for source in json.loads(file.read_bytes()):
        with contextlib.suppress(Exception):
            exec(source, names)
    for question, points, code in checks:
        with contextlib.suppress(Exception):
            exec(code, names)
            scores[question] += points
    pathlib.Path(file.stem + ".scores").write_text(json.dumps(scores))
"""
OTTER = """
import json, pathlib
from otter.api import grade_submission
for file in sorted(pathlib.Path("class").resolve().iterdir()):
    results = grade_submission(str(file), quiet=True).results
    pathlib.Path(file.stem + ".scores").write_text(json.dumps({q: each.score for q, each in results.items()}))
"""
OTTER_CASE = """
@test_case(points={points}, hidden=True)
def test_{number}(env):
    exec({source!r}, env)
"""


@dataclass
class Run:
    seconds: float
    scores: Scores
    finishes: list[list[float]]  # when each process wrote each of its results

    def seconds_for(self, students: int) -> float:
        """The measured time, plus any further students at the steady pace, in which start-up has no part."""
        further = students - sum(map(len, self.finishes))
        gaps = [later - earlier for times in self.finishes for earlier, later in pairwise(sorted(times))]
        return self.seconds + (further and further * mean(gaps) / len(self.finishes))


def nbgrader(workload: Workload, released: Path, shares: Shares, folder: Path) -> Run:
    """`released` is the workload's nbgrader course. Each process has a copy, and so a gradebook of its own."""
    homes, name = _homes(folder, shares), workload.name
    for home, share in homes.items():
        shutil.copytree(released, home, ignore=shutil.ignore_patterns("submitted", "grades.db*"))
        hand_in_to_nbgrader(home, name, share)
    return autograde(homes, name)


def autograde(homes: Homes, name: str) -> Run:
    """Run `nbgrader autograde` in each of these courses at once."""
    from nbgrader.api import Gradebook

    seconds, scores = _together(homes, "nbgrader", "autograde", name), defaultdict(float)
    for home in homes:
        with Gradebook(f"sqlite:///{home}/gradebook.db") as book:
            for submission in book.assignment_submissions(name):
                for grade in submission.notebooks[0].grades:
                    scores[submission.student_id, grade.name.partition("-")[0]] += grade.auto_score
    return Run(seconds, dict(scores), _finishes(homes, "autograded/*/*/*.ipynb"))


def otter(workload: Workload, python: Path, shares: Shares, folder: Path) -> Run:
    """Through Otter's Python interface, without Docker: its fastest way."""
    tests = {q: f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {q!r}\n" for q in workload.stubs}
    for number, check in enumerate(workload.checks):
        tests[check.question] += OTTER_CASE.format(points=check.points, number=number, source=check.source)
    homes = _homes(folder, shares)
    for home, share in homes.items():
        write(home, {f"class/{s.student}.ipynb": notebook(map(cell, workload.code(s))) for s in share})
        with zipfile.ZipFile(home / "autograder.zip", "w") as archive:
            archive.writestr("otter_config.json", "{}")
            for question, source in tests.items():
                archive.writestr(f"tests/{question}.py", source)
    return _script(homes, python, OTTER)


def bare(workload: Workload, shares: Shares, folder: Path) -> Run:
    """Just running the students' code and the checks, one student after another, with no isolation at all."""
    homes, checks = _homes(folder, shares), json.dumps([(c.question, c.points, c.source) for c in workload.checks])
    for home, share in homes.items():
        write(home, {"checks.json": checks} | {f"class/{s.student}.json": json.dumps(workload.code(s)) for s in share})
    return _script(homes, Path(sys.executable), BARE)


def _script(homes: dict[Path, Sequence[Synthetic]], python: Path, source: str) -> Run:
    seconds = _together(homes, python, "-c", source)
    files = (file for home in homes for file in home.glob("*.scores"))
    scores = {(file.stem, q): points for file in files for q, points in json.loads(file.read_bytes()).items()}
    return Run(seconds, scores, _finishes(homes, "*.scores"))


def _homes(folder: Path, shares: Shares) -> dict[Path, Sequence[Synthetic]]:
    return {folder / f"process-{number}": share for number, share in enumerate(shares) if share}


def _together(homes: Homes, *command: str | Path) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(len(homes)) as pool:
        list(pool.map(lambda home: measure(home, *command), homes))
    return time.perf_counter() - started


def _finishes(homes: Homes, pattern: str) -> list[list[float]]:
    finishes = [[file.stat().st_mtime for file in home.glob(pattern)] for home in homes]
    assert list(map(len, finishes)) == list(map(len, homes.values())), "a student has no result"
    return finishes
