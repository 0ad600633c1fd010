"""Times `autograder feedback` beside `nbgrader generate_feedback`, as whole commands on the same course.

    python -m benchmarks.feedback [--students 100]

The course is the shipped `metrics` notebook in nbgrader's format, with one small test cell for each answer. The
synthetic students hand in notebooks that they have run. Ours is then timed again with those outputs removed, where it
has to run each notebook itself; nbgrader would do that in `autograde`, which is not timed.
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

from autograder.course import load_assignment
from autograder.course.model import Assignment
from autograder.grading.grader import Grader
from benchmarks.measuring import measure
from benchmarks.synthetic import COURSE, REFERENCE, Author, submissions


def with_test_cells(notebook: dict) -> dict:
    cells = []
    for cell in notebook["cells"]:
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
    measure(course, "autograder", "grade", "metrics")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--students", type=int, default=100)
    students, metrics = parser.parse_args().students, load_assignment(COURSE, "metrics")
    with tempfile.TemporaryDirectory() as folder:
        course, bare = Path(folder, "run"), Path(folder, "bare")
        write_course(course, metrics, students, outputs=True)
        write_course(bare, metrics, students, outputs=False)
        measure(course, "nbgrader", "generate_assignment", "metrics")
        measure(course, "nbgrader", "autograde", "metrics", "--no-execute")  # keeps the same outputs
        theirs = measure(course, "nbgrader", "generate_feedback", "metrics")
        ours, running = (measure(each, "autograder", "feedback", "metrics") for each in (course, bare))
        for root, pattern in ((course, "*/metrics/metrics.html"), (course, "*/metrics.html"), (bare, "*/metrics.html")):
            pages = [page.read_bytes() for page in (root / "feedback").glob(pattern)]
            assert len(pages) == students and any(b"data:image/png" in page for page in pages), root / pattern
    print(f"{students} students. nbgrader: {theirs}")
    print(f"autograder: {ours}, {theirs.seconds / ours.seconds:.1f} times as fast")
    print(f"Running every notebook: {running}, {theirs.seconds / running.seconds:.1f} times as fast")
    assert theirs.seconds >= 10 * ours.seconds


if __name__ == "__main__":
    main()
