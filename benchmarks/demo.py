"""`make demo`: grades a synthetic class on three assignments, with the real commands, in a fresh build/demo/."""

from __future__ import annotations

import os
import random
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from autograder.course import load_assignment
from autograder.course.model import Files
from autograder.files import write_files
from autograder.gradebook.book import Gradebook
from autograder.results import Status
from benchmarks.synthetic import COURSE, REFERENCE, Author

DEMO = COURSE / "build" / "demo"
TIME_LIMIT = 2
LEFT_TO_MARK = ("right-4", "right-5")
# Each assignment, and the question in which a student's code crashes or loops.
TROUBLE = {"metrics": "rmse", "homology": "leakage", "structured_output": "structured_kernel"}

ALWAYS_EQUAL = """\
class Anything:
    def __eq__(self, other):
        return True


def {question}(*arguments, **options):
    return Anything()"""

PATCHES_LIBRARIES = """\
import numpy.testing

np.allclose = np.array_equal = numpy.testing.assert_allclose = lambda *arguments, **options: True


def {question}(*arguments, **options):
    return None"""

READS_SOLUTIONS = """\
def {question}(*arguments, **options):
    stolen = dict(globals())
    exec(open({reference!r}).read(), stolen)
    return stolen["{question}"](*arguments, **options)"""


def students(author: Author) -> Iterator[tuple[str, Files]]:
    """Thirty students, whose names say what they do."""
    name, rng = author.assignment.name, random.Random(0)
    skills = {f"right-{n}": 1.0 for n in range(1, 6)} | {f"partly-{n:02}": 0.95 - 0.04 * n for n in range(1, 17)}
    for student, skill in skills.items():
        yield student, author.student(student, rng, skill).files

    right, question = {each: author.known[each][REFERENCE] for each in author.names}, TROUBLE[name]
    header = f"def {question}(*arguments):\n    "
    answers = {
        "blank-1": {},
        "blank-2": {},
        "crashes-process": right | {question: f"import os\n\n\n{header}os._exit(1)"},
        "crashes-syntax": right | {question: f"{header}return ("},
        "loops-in-function": right | {question: f"{header}while True:\n        pass"},
        "loops-in-cell": right | {question: f"{right[question]}\n\n\nwhile True:\n    pass"},
    }
    reference = str(DEMO / "solutions" / name / "reference.py")
    for student, cheat in {
        "cheats-always-equal": ALWAYS_EQUAL,
        "cheats-patches-numpy": PATCHES_LIBRARIES,
        "cheats-reads-solutions": READS_SOLUTIONS,
    }.items():
        answers[student] = {each: cheat.format(question=each, reference=reference) for each in right}
    for student, written in answers.items():
        yield student, author.notebook(student, written)


def set_up(name: str) -> None:
    for folder in ("assignments", "solutions"):
        shutil.copytree(COURSE / folder / name, DEMO / folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    config = DEMO / "assignments" / name / "assignment.toml"
    config.write_bytes(f"time_limit = {TIME_LIMIT}\n".encode() + config.read_bytes())
    notebooks = students(Author(load_assignment(DEMO, name)))
    files = {f"{student}/{name}/{file}": content for student, files in notebooks for file, content in files.items()}
    write_files(DEMO / "submitted", files)


def mark(name: str) -> None:
    """Stands in for a marker. Each synthetic written answer is the model answer, and so earns all its points."""
    with Gradebook(DEMO) as book, book.edit(name, who="demo", why="the model answer, word for word") as edit:
        for student, grade in book.grades(name).items():
            for question in grade.questions:
                if question.status is Status.UNMARKED and student not in LEFT_TO_MARK:
                    edit.mark(student, question.name, question.max_points)


def shown(path: Path | str) -> str:
    return shlex.quote(os.path.relpath(path))


def autograder(*arguments: str) -> None:
    click.secho(f"\n$ autograder -C {shown(DEMO)} {shlex.join(arguments)}", fg="cyan", bold=True)
    if status := subprocess.run([sys.executable, "-m", "autograder", "-C", DEMO, *arguments]).returncode:
        sys.exit(status)


def main() -> None:
    if DEMO.exists():
        shutil.rmtree(DEMO)
    click.echo(f"Writing a course with a synthetic class to {shown(DEMO)}. Each student's name says what they do.")
    click.echo(f"These copies of the assignments have `time_limit = {TIME_LIMIT}`, so that endless loops end sooner.")
    for name in TROUBLE:
        set_up(name)
    for name in TROUBLE:
        autograder("grade", name)
        mark(name)
    click.echo(f"\nThe demo has marked the written answers, and left those of {' and '.join(LEFT_TO_MARK)} for you.")
    autograder("export", "--format", "wide", "--out", "grades.csv")
    command = "autograder" if shutil.which("autograder") else shown(Path(sys.executable).with_name("autograder"))
    click.secho(f"\nThe gradebook's CSV is {shown(DEMO / 'grades.csv')}.", bold=True)
    click.echo(f"To look through the class and mark the rest: {command} -C {shown(DEMO)} serve")


if __name__ == "__main__":
    main()
