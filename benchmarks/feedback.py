"""Times feedback beside nbgrader's, as whole commands on the same course.

    python -m benchmarks.feedback [--students 60] [--sample 5] [--only saved|bare]

The course is the shipped `metrics` notebook in nbgrader's format, with one small test cell for each answer.

saved  The synthetic students hand in notebooks that they have run. `feedback` is timed beside `generate_feedback`.
bare   Their notebooks have no outputs, so each must be run and its figures drawn. nbgrader does that while it grades,
       and we do it for feedback, so `grade` plus `feedback` is timed beside `autograde` plus `generate_feedback`.

nbgrader takes seconds for each student. It is timed on one student and on a sample, and the line through the two gives
its time for the class. It uses one core, so the ratio is given for CPU time too. Exits 1 if a target is missed.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from autograder.course import load_assignment
from autograder.course.model import Assignment
from autograder.grading.grader import Grader
from benchmarks.measuring import Table, measure
from benchmarks.synthetic import COURSE, REFERENCE, Author, submissions

TARGETS = {"saved": 10, "bare": 5}
Times = tuple[float, float]  # seconds on the clock, and of CPU


def with_test_cells(notebook: dict) -> dict:
    cells = []
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code" and "".join(cell["source"]).startswith("autograder.check("):
            continue  # only nbgrader would spend time on it
        cells.append(cell)
        marks = cell["metadata"].get("nbgrader", {})
        if marks.get("solution") and cell["cell_type"] == "code":
            name = f"test_{marks['grade_id']}"
            marks = marks | {"solution": False, "grade": True, "locked": True, "points": 1, "grade_id": name}
            source = f"assert callable({name.removeprefix('test_')})"
            cells.append(cell | {"id": name, "metadata": {"nbgrader": marks}, "source": source, "outputs": []})
    return notebook | {"cells": cells}


def write(folder: Path, notebook: dict) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metrics.ipynb").write_text(json.dumps(with_test_cells(notebook), indent=1))


def write_course(course: Path, metrics: Assignment, students: int, *, outputs: bool) -> None:
    author = Author(metrics)
    solved = author.notebook("instructor", {question: known[REFERENCE] for question, known in author.known.items()})
    shutil.copytree(COURSE / "assignments/metrics/data", course / "source/metrics/data")
    write(course / "source/metrics", json.loads(solved["metrics.ipynb"]))
    with Grader(metrics) as grader:
        run = grader.execute if outputs else lambda files: None
        for student, work in grader.map(lambda student: run(student.files), submissions(metrics, students)):
            notebook = json.loads(student.files["metrics.ipynb"])
            shown = {cell.source: cell.outputs for cell in work.notebooks[0].cells} if work else {}
            for cell in notebook["cells"]:
                if cell["cell_type"] == "code":
                    cell["outputs"] = shown.get("".join(cell["source"]), [])
            write(course / "submitted" / student.student / "metrics", notebook)


def timed(course: Path, *commands: str) -> Times:
    costs = [measure(course, *command.split()) for command in commands]
    return sum(cost.seconds for cost in costs), sum(cost.cpu_seconds for cost in costs)


def require_figures(course: Path, pattern: str, students: int) -> None:
    pages = [page.read_bytes() for page in (course / "feedback").glob(pattern)]
    assert len(pages) == students and any(b"data:image/png" in page for page in pages), course / pattern


def time_ours(course: Path, students: int, *, outputs: bool) -> Times:
    grading, writing = (timed(course, f"autograder {command} metrics") for command in ("grade", "feedback"))
    require_figures(course, "*/metrics.html", students)
    return writing if outputs else (grading[0] + writing[0], grading[1] + writing[1])


def time_nbgrader(course: Path, students: int, *, outputs: bool) -> Times:
    """On a copy of the course with only its first few students."""
    copy = course.with_name(f"nbgrader-{students}")
    for folder in (course / "source", *sorted((course / "submitted").iterdir())[:students]):
        shutil.copytree(folder, copy / folder.relative_to(course))
    timed(copy, "nbgrader generate_assignment metrics")
    if outputs:
        timed(copy, "nbgrader autograde metrics --no-execute")  # keeps the same outputs
    times = timed(copy, *["nbgrader autograde metrics"] * (not outputs), "nbgrader generate_feedback metrics")
    require_figures(copy, "*/metrics/metrics.html", students)
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=60)
    parser.add_argument("--sample", type=int, default=5, help="how many of them nbgrader is timed on")
    parser.add_argument("--only", choices=TARGETS)
    options, metrics = parser.parse_args(), load_assignment(COURSE, "metrics")
    students, sample = options.students, min(options.sample, options.students)
    if sample < 2:
        parser.error("the class and the sample need at least two students")
    table = Table(12, 24, 24, 38)
    table.row(f"{students} students", "autograder", "nbgrader", "times as fast")
    for case in [options.only] if options.only else TARGETS:
        with tempfile.TemporaryDirectory() as folder:
            course, outputs = Path(folder, "course"), case == "saved"
            write_course(course, metrics, students, outputs=outputs)
            one, some = (time_nbgrader(course, size, outputs=outputs) for size in (1, sample))
            ours = time_ours(course, students, outputs=outputs)
        theirs = [a + (b - a) * (students - 1) / (sample - 1) for a, b in zip(one, some, strict=True)]
        clock, cpu = (a / b for a, b in zip(theirs, ours, strict=True))
        costs = ("{:.1f} s, {:.1f} s of CPU".format(*times) for times in (ours, theirs))
        table.row(case, *costs, f"{clock:.1f}, by CPU {cpu:.1f} (target {TARGETS[case]})", met=clock >= TARGETS[case])
    return int(table.missed)


if __name__ == "__main__":
    raise SystemExit(main())
