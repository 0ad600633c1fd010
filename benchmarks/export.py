"""Time `autograder export` against `nbgrader export` on the same synthetic grades.

    python -m benchmarks.export [--students 5000] [--small 100 200]

Both are timed as whole commands, in CPU seconds, so that other work on the machine matters little. nbgrader runs on
the two small classes, where the two exports must agree. Its time for the large class is estimated from the straight
line through those two, which favours it if it grows faster than that. Exits 1 if we are not 10 times faster.
"""

from __future__ import annotations

import argparse
import csv
import os
import random
import subprocess
import sys
import sysconfig
import tempfile
import uuid
import warnings
from fractions import Fraction
from pathlib import Path

from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import HandIn, Student
from autograder.intake.model import Submission
from autograder.results import Outline, QuestionOutline, QuestionResult, Result, Status

ASSIGNMENTS = [f"ps{number}" for number in range(1, 11)]
QUESTIONS = [f"q{number}" for number in range(1, 11)]
MAX_POINTS = 5
TARGET = 10


def ids(students: int) -> list[str]:
    return [f"s{number:05}" for number in range(students)]


def points(student: str, assignment: str) -> list[int]:
    return random.Random(student + assignment).choices(range(MAX_POINTS + 1), k=len(QUESTIONS))


def fill_ours(folder: Path, students: int) -> None:
    questions = tuple(QuestionOutline(question, Fraction(MAX_POINTS)) for question in QUESTIONS)
    with Gradebook(folder, create=True) as book, book.database.write():
        book.students.put(Student(id, "Synthetic", id, on_roster=True) for id in ids(students))
        for name in ASSIGNMENTS:
            run = book.runs.start(name, "tests")
            outline = book.runs.add_outline(name, "tests", Outline(name, name, questions))
            book.attempts.take_in(
                name, (HandIn(Submission(id, {"a.py": (id + name).encode()})) for id in ids(students))
            )
            attempts = [theirs[0] for theirs in book.attempts.of(name).values()]
            results = book.runs.add_results(outline, [(a.digest, result(a.student, name)) for a in attempts])
            book.runs.assign(run, zip((attempt.id for attempt in attempts), results, strict=True))
            book.runs.update(run, outline=outline, finished=True)


def result(student: str, assignment: str) -> Result:
    scored = zip(QUESTIONS, points(student, assignment), strict=True)
    return Result(
        [QuestionResult(q, Status.PASSED if p == MAX_POINTS else Status.FAILED, Fraction(p)) for q, p in scored]
    )


def fill_nbgrader(folder: Path, students: int) -> None:
    """Submissions go in by the table, since nbgrader's own calls take longer than its export."""
    from nbgrader import api

    with api.Gradebook(f"sqlite:///{folder}/gradebook.db") as book:
        rows: dict[type, list[dict[str, object]]] = {
            api.Student: [{"id": id, "first_name": "Synthetic", "last_name": id} for id in ids(students)],
            **{table: [] for table in (api.SubmittedAssignment, api.SubmittedNotebook, api.Grade)},
        }

        def add(table: type, **values: object) -> object:
            rows[table].append({"id": uuid.uuid4().hex, **values})
            return rows[table][-1]["id"]

        for name in ASSIGNMENTS:
            assignment, notebook = book.add_assignment(name), book.add_notebook("n", name)
            cells = [book.add_grade_cell(q, "n", name, max_score=MAX_POINTS, cell_type="code") for q in QUESTIONS]
            for id in ids(students):
                submitted = add(api.SubmittedAssignment, assignment_id=assignment.id, student_id=id)
                theirs = add(api.SubmittedNotebook, assignment_id=submitted, notebook_id=notebook.id)
                for cell, score in zip(cells, points(id, name), strict=True):
                    add(api.Grade, notebook_id=theirs, cell_id=cell.id, auto_score=score)
        for table, values in rows.items():
            book.db.bulk_insert_mappings(table, values)
        book.db.commit()


def timed(folder: Path, *command: str) -> float:
    before = os.times()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def scores(file: Path) -> dict[tuple[str, str], float]:
    with file.open(encoding="utf-8", newline="") as rows:
        return {(row["assignment"], row["student_id"]): float(row["score"]) for row in csv.DictReader(rows)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=5000)
    parser.add_argument("--small", type=int, nargs=2, default=[100, 200], help="class sizes for nbgrader")
    options = parser.parse_args()
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    warnings.simplefilter("ignore")
    print(f"{len(ASSIGNMENTS)} assignments of {len(QUESTIONS)} questions; CPU seconds")
    ours, theirs = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        for students in dict.fromkeys((*options.small, options.students)):
            (folder := Path(scratch, str(students))).mkdir()
            fill_ours(folder, students)
            ours[students] = timed(folder, "autograder", "export", "--format", "nbgrader", "--out", "ours.csv")
            line = f"{students:6} students: autograder {ours[students]:.2f}"
            if students in options.small:
                fill_nbgrader(folder, students)
                theirs[students] = timed(folder, "nbgrader", "export", "--to", "theirs.csv")
                if scores(folder / "ours.csv") != scores(folder / "theirs.csv"):
                    sys.exit("The two exports differ.")
                line += f", nbgrader {theirs[students]:.1f}: {theirs[students] / ours[students]:.0f} times, same scores"
            print(line, flush=True)
        for format, out in (("scores", "scores.csv"), ("wide", "wide.xlsx")):
            print(f"{'':17}{out} {timed(folder, 'autograder', 'export', '--format', format, '--out', out):.2f}")
    few, more = options.small
    estimate = theirs[more] + (theirs[more] - theirs[few]) / (more - few) * (options.students - more)
    ratio = estimate / ours[options.students]
    print(f"nbgrader at {options.students} students, estimated: {estimate:.0f}, which is {ratio:.0f} times ours")
    sys.exit(ratio < TARGET)


if __name__ == "__main__":
    main()
