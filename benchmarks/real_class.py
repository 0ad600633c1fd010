"""Times the whole `autograder grade` command beside nbgrader on a real class, and checks every verdict.

    python -m benchmarks.real_class DATA [QUESTION ...] [--students N] [--rival-students 12] [--only-ours]

DATA is the `data` folder of Refactory's data.zip (github.com/githubhuyang/refactory; Hu et al., ASE 2019): five
questions of a first course, with the students' right and wrong programs and the course's tests. Each program is one
submission and each test is one check, in an nbgrader course and in a program assignment, at default settings.

"Plain" runs each program and its tests in one forked Python process, and gives the verdicts to agree with. It takes a
test that needs over 0.1 CPU seconds for endless; no program of this class that ends comes near that.

nbgrader gets one process for each core, and grades an even sample of the programs that end. Its time for the class (~)
is that run's wall time, plus the other students at the mean gap between one result and the next, plus its default
time-out of 30 s for each endless test, shared among the cores. `--rival-loopers` has it grade some endless programs
too, to confirm that cost. Exits 1 if a score differs or the target is missed.
"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.grading.machine import default_jobs
from benchmarks import rivals
from benchmarks.measuring import Scores, Table, differences, measure, our_scores, workplace
from benchmarks.workloads import write

TIMES_NBGRADER = 25  # at least
NBGRADER_TIMEOUT = 30  # seconds for each cell
NAME = "exercise"
KERNEL = {"name": "python3", "language": "python", "display_name": "Python 3"}

PLAIN = """
import json, os, resource, signal, sys
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
given, programs, tests = json.load(open("class.json"))
class Endless(BaseException): pass
def stop(*_): raise Endless
signal.signal(signal.SIGVTALRM, stop)
def verdict(source, names):
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        exec(source, names)
    except BaseException as error:
        return "endless" if isinstance(error, Endless) else "failed"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return "passed"
for student, program in programs.items():
    if os.fork() == 0:
        sys.stdout = sys.stderr = open(os.devnull, "w")
        names = {"__name__": "__main__"}
        verdicts = [verdict(source, names) for source in (given, program, *tests)][1:]
        with open("verdicts", "a") as file:
            print(student, *verdicts, file=file)
        os._exit(0)
    os.wait()
"""


@dataclass
class Exercise:
    given: str  # code that the course runs before each program
    reference: str
    tests: list[str]  # each an assert statement
    programs: dict[str, str]  # by student


def read_exercise(folder: Path, students: int | None) -> Exercise:
    given, calls = folder / "code" / "global.py", sorted((folder / "ans").glob("input_*.txt"))
    outputs = (call.with_name(call.name.replace("input", "output")) for call in calls)
    files = sorted(file for kind in ("correct", "wrong") for file in (folder / "code" / kind).glob("*.py"))
    return Exercise(
        given.read_text() if given.exists() else "",
        next((folder / "code" / "reference").glob("*.py")).read_text(),
        [f"assert {c.read_text().strip()} == {o.read_text().strip()}" for c, o in zip(calls, outputs, strict=True)],
        {file.stem: file.read_text() for file in spread(files, students or len(files))},
    )


def spread(items: list[Any], count: int) -> list[Any]:
    """At most this many, evenly spaced."""
    count = min(count, len(items))
    return [items[number * len(items) // count] for number in range(count)]


def plain_verdicts(exercise: Exercise, folder: Path) -> dict[str, list[str]]:
    """For each student, the verdict on running the program itself, and then on each test."""
    write(folder, {"class.json": json.dumps([exercise.given, exercise.programs, exercise.tests])})
    measure(folder, sys.executable, "-c", PLAIN)
    return {student: rest for student, *rest in map(str.split, (folder / "verdicts").read_text().splitlines())}


def notebook(exercise: Exercise, answer: str) -> str:
    def cell(source: str, name: str, **marks: object) -> dict[str, object]:
        marks = {"schema_version": 3, "grade_id": name, "grade": False, "solution": False, "locked": True} | marks
        empty = {"cell_type": "code", "outputs": [], "execution_count": None}
        return empty | {"metadata": {"nbgrader": marks}, "source": source}

    cells = [cell(exercise.given, "given"), cell(answer, "answer", solution=True, locked=False)]
    cells += [cell(test, f"test_{number}", grade=True, points=1) for number, test in enumerate(exercise.tests)]
    return json.dumps({"cells": cells, "metadata": {"kernelspec": KERNEL}, "nbformat": 4, "nbformat_minor": 4})


def write_nbgrader_course(exercise: Exercise, course: Path) -> None:
    solution = f"### BEGIN SOLUTION\n{exercise.reference}\n### END SOLUTION"
    write(course, {f"source/{NAME}/{NAME}.ipynb": notebook(exercise, solution), "nbgrader_config.py": ""})


def hand_in_notebooks(exercise: Exercise, course: Path, students: Iterable[str]) -> None:
    write(course, {f"submitted/{s}/{NAME}/{NAME}.ipynb": notebook(exercise, exercise.programs[s]) for s in students})


def write_program_course(exercise: Exercise, course: Path) -> None:
    """Each file begins with the given code, and each test is a question of its own."""
    tests = (f"class Test_{n}:\n    def test(self):\n        {test}\n" for n, test in enumerate(exercise.tests))
    files = {f"submitted/{student}/{NAME}/answer.py": program for student, program in exercise.programs.items()}
    files |= {f"assignments/{NAME}/answer.py": "", f"solutions/{NAME}/answer.py": exercise.reference}
    write(course, {path: f"{exercise.given}\n{program}\n" for path, program in files.items()})
    write(course, {f"solutions/{NAME}/test_answer.py": "\n".join(["from answer import *\n", *tests])})


def run_nbgrader(exercise: Exercise, students: list[str], folder: Path) -> rivals.Run:
    homes = {folder / f"process-{core}": students[core :: default_jobs()] for core in range(default_jobs())}
    homes = {home: share for home, share in homes.items() if share}
    write_nbgrader_course(exercise, released := folder / "released")
    measure(released, "nbgrader", "generate_assignment", NAME)
    for home, share in homes.items():
        shutil.copytree(released, home)
        hand_in_notebooks(exercise, home, share)
    return rivals.autograde(homes, NAME)


def compare(question: str, exercise: Exercise, folder: Path, options: argparse.Namespace, table: Table) -> None:
    verdicts, cores = plain_verdicts(exercise, folder / "plain"), default_jobs()
    cannot_be_imported = {student for student, theirs in verdicts.items() if theirs.pop(0) != "passed"}
    expected = {(s, f"test_{n}"): float(each == "passed") for s in verdicts for n, each in enumerate(verdicts[s])}
    endless = {student: theirs.count("endless") for student, theirs in verdicts.items() if "endless" in theirs}
    counts = f"{len(verdicts)} students, of whom {len(endless)} loop for ever in {sum(endless.values())} tests"
    table.row(question, "", "", "", counts)

    def check(label: str, scores: Scores, students: Collection[str]) -> None:
        scores = {(student, name.lower()): points for (student, name), points in scores.items()}
        theirs = {key: points for key, points in expected.items() if key[0] in students}
        if label.endswith("program"):  # a notebook keeps what it defined before an error, and a module does not
            theirs |= {key: 0.0 for key in theirs if key[0] in cannot_be_imported}
        table.fail(f"scores of {label} that differ from plain Python's", differences(scores, theirs))

    rival_seconds = 0.0
    if not options.only_ours:
        sample = spread([s for s in verdicts if s not in endless], max(options.rival_students, 2 * cores))
        run = run_nbgrader(exercise, sample, folder / "rival")
        waiting = NBGRADER_TIMEOUT * sum(endless.values()) / cores
        rival_seconds = run.seconds_for(len(verdicts)) + waiting
        note = f"{len(sample)} students took {run.seconds:.1f} s; {waiting:.0f} s go on time-outs"
        table.row(question, "nbgrader", f"~{rival_seconds:.0f}", "", note)
        check("nbgrader", run.scores, sample)
        if loopers := sorted(endless, key=endless.__getitem__)[: options.rival_loopers]:
            run = run_nbgrader(exercise, loopers, folder / "rival-loopers")
            note = f"{len(loopers)} students, with {sum(endless[s] for s in loopers)} endless tests"
            table.row(question, "nbgrader, loops", f"{run.seconds:.0f}", "", note)
            check("nbgrader", run.scores, loopers)

    write_nbgrader_course(exercise, folder / "nbgrader")
    hand_in_notebooks(exercise, folder / "nbgrader", exercise.programs)
    write_program_course(exercise, folder / "program")
    for kind in ("nbgrader", "program"):
        cost = measure(folder / kind, "autograder", "grade", NAME)
        gain, each = rival_seconds / cost.seconds, f"{1000 * cost.seconds / len(verdicts):.1f}"
        note, met = f"{gain:.0f}x nbgrader (target {TIMES_NBGRADER})", gain >= TIMES_NBGRADER
        table.row(question, f"ours, {kind}", f"{cost.seconds:.2f}", each, note * bool(gain), met=met if gain else None)
        check(f"ours, {kind}", our_scores(folder / kind, NAME), verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("questions", nargs="*", metavar="QUESTION", help="numbers from 1 to 5; default: all")
    parser.add_argument("--students", type=int, help="an even sample of this many, in place of the whole class")
    parser.add_argument("--rival-students", type=int, default=12)
    parser.add_argument("--rival-loopers", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the courses in FOLDER/question_N")
    parser.add_argument("--only-ours", action="store_true", help="no nbgrader; scores are still checked")
    options = parser.parse_args()
    folders = [options.data / f"question_{number}" for number in options.questions or range(1, 6)]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        parser.error(f"{missing[0]} does not exist; DATA is the folder `data` from Refactory's data.zip")
    print(f"{default_jobs()} cores")
    table = Table(10, 16, 8, 8, 58)
    table.row("question", "grader", "seconds", "ms each")
    for data in folders:
        with workplace(options.keep, data.name) as folder:
            compare(data.name, read_exercise(data, options.students), folder, options, table)
    return int(table.missed)


if __name__ == "__main__":
    raise SystemExit(main())
