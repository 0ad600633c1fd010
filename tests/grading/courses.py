"""Small courses written on the spot, in either format."""

import json
from contextlib import contextmanager
from textwrap import dedent

from autograder.course import load_assignment
from autograder.grading.grader import Grader

NAME = "ps1"


def cell(source, kind="code", tags=(), **marks):
    metadata = {"tags": list(tags)}
    if marks:
        metadata["nbgrader"] = {"schema_version": 3, "grade": False, "solution": False, "locked": False, **marks}
    made = {"cell_type": kind, "metadata": metadata, "source": dedent(source).strip()}
    return {**made, "outputs": [], "execution_count": None} if kind == "code" else made


def answer(name, source=None):
    return cell(source or f"def {name}(*args):\n    raise NotImplementedError", solution=True, grade_id=name)


def notebook(*cells):
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    return json.dumps({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}).encode()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else dedent(content).encode())


def native_course(folder, cells, reference, tests, settings="", files=None):
    write(
        folder,
        {
            f"assignments/{NAME}/assignment.toml": settings,
            f"assignments/{NAME}/{NAME}.ipynb": notebook(*cells),
            f"solutions/{NAME}/reference.py": reference,
            f"solutions/{NAME}/test_{NAME}.py": tests,
            **(files or {}),
        },
    )
    return folder


@contextmanager
def grader_for(course, **options):
    with Grader(load_assignment(course, NAME), **{"jobs": 1, **options}) as grader:
        yield grader


def script(source):
    return {f"{NAME}.py": dedent(source).encode()}


def statuses(result):
    assert not result.problem
    return {question.name: str(question.status) for question in result.questions}
