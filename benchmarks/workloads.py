"""One assignment and one synthetic class, as a course in our format and in nbgrader's."""

from __future__ import annotations

import ast
import json
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent, indent
from typing import Any

from autograder.course import load_assignment
from autograder.course.model import Role
from autograder.files import write_files
from benchmarks.measuring import measure
from benchmarks.specs import COMPUTING, LIBRARIES, NUMPY, Spec
from benchmarks.synthetic import COURSE, REFERENCE, Author, Synthetic, fill_in, submissions

SPECS = {spec.name: spec for spec in (NUMPY, LIBRARIES, COMPUTING)}
# Lets a pytest file's tests run as notebook cells. nbgrader would give 0 for a warning.
HARNESS = """
import types, warnings
warnings.simplefilter("ignore")
student, reference = types.SimpleNamespace(**globals()), types.ModuleType("reference")
exec({reference!r}, vars(reference))
"""


@dataclass(frozen=True)
class Check:
    question: str
    points: float
    visible: str
    hidden: str

    @property
    def source(self) -> str:
        return f"{self.visible}\n{self.hidden}".strip()


@dataclass(frozen=True)
class Workload:
    """`course` is the assignment in our format. The rest is what other graders need to run the same checks."""

    name: str
    course: Path
    given: str
    stubs: dict[str, str]
    solutions: dict[str, str]
    checks: list[Check]
    harness: str = ""  # runs after the answers and before the checks

    def students(self, count: int) -> Iterator[Synthetic]:
        return submissions(load_assignment(self.course, self.name), count)

    def code(self, student: Synthetic) -> list[str]:
        """Their notebook's code cells, without the checks."""
        answers = (student.answers.get(question, stub) for question, stub in self.stubs.items())
        return [self.given, *answers, *filter(None, [self.harness])]


def make_workload(name: str, course: Path) -> Workload:
    """Writes the course in our format, as yet without students."""
    return _metrics(course) if name == "metrics" else render(SPECS[name], course)


def render(spec: Spec, course: Path) -> Workload:
    name, given = spec.name, _clean(spec.given)
    solutions, stubs, checks, files = {}, {}, [], {}
    for problem in spec.problems:
        answer = _clean(problem.answer)
        question = ast.parse(answer).body[0].name
        solutions[question], stubs[question] = answer, f"{answer.splitlines()[0]}\n    raise NotImplementedError"
        checks.append(Check(question, problem.points, _clean(problem.visible), _clean(problem.hidden)))
        assert problem.slip[0] in answer, question
        files[f"solutions/{name}/mistakes/{question}_slip.py"] = f'"""A slip."""\n{answer.replace(*problem.slip)}'

    def pytest_file(part: str) -> str:
        tests = (
            f'@pytest.mark.question("{check.question}")\n@pytest.mark.points({check.points})\n'
            f"def test_{check.question}(student):\n    {check.question} = student.{check.question}\n"
            + indent(getattr(check, part), "    ")
            for check in checks
        )
        return "\n\n\n".join([f"import pytest\n{given}", *tests])

    answers = (cell(stub, solution=True, grade_id=question) for question, stub in stubs.items())
    files |= {
        f"assignments/{name}/assignment.toml": f'title = "{name}"',
        f"assignments/{name}/{name}.ipynb": notebook([cell(given), *answers]),
        f"assignments/{name}/test_{name}_visible.py": pytest_file("visible"),
        f"solutions/{name}/reference.py": "\n\n\n".join(solutions.values()),
        f"solutions/{name}/test_{name}.py": pytest_file("source"),
    }
    write(course, files)
    return Workload(name, course, given, stubs, solutions, checks)


def _metrics(course: Path) -> Workload:
    """The shipped assignment. No other grader charges a slip only once, so this copy does not either."""
    for part in ("assignments", "solutions"):
        shutil.copytree(COURSE / part / "metrics", course / part / "metrics")
    config = course / "assignments/metrics/assignment.toml"
    config.write_bytes(b"charge_slips_once = false\n" + config.read_bytes())
    assignment = load_assignment(course, "metrics")
    cells = [each for each in assignment.templates[0].cells if each.kind == "code"]
    given = "\n".join(each.source for each in cells if each.role is Role.GIVEN)
    stubs = {each.id: each.source for each in cells if each.role is Role.ANSWER}
    solutions = {
        question: known[REFERENCE] for question, known in Author(assignment).known.items() if question in stubs
    }

    module, checks = ast.parse(assignment.hidden_tests["test_metrics.py"]), []
    module.body = [statement for statement in module.body if "pytest" not in ast.unparse(statement)]
    for group in (statement for statement in module.body if isinstance(statement, ast.ClassDef)):
        question = _take_mark(group, "question", "")
        for test in (each for each in group.body if getattr(each, "name", "").startswith("test")):
            call = f"{group.name}().{test.name}(student, reference)"
            checks.append(Check(question, _take_mark(test, "points", 1), "", call))
    harness = HARNESS.format(reference=assignment.reference["reference.py"].decode()) + ast.unparse(module)
    return Workload("metrics", course, given, stubs, solutions, checks, harness)


def _take_mark(definition: ast.stmt, mark: str, default: Any) -> Any:
    marks = {ast.unparse(call.func): call.args[0].value for call in definition.decorator_list}
    assert set(marks) <= {mark}, f"the twin cannot express the marks of {definition.name}"
    definition.decorator_list = []
    return marks.get(mark, default)


def hand_in(workload: Workload, students: Iterable[Synthetic]) -> None:
    files = {f"{s.student}/{workload.name}/{file}": content for s in students for file, content in s.files.items()}
    write_files(workload.course / "submitted", files)


def write_nbgrader_course(workload: Workload, course: Path) -> None:
    """With one test cell for each check, and released by nbgrader itself."""
    cells = [cell(workload.given, locked=True, grade_id="given")]
    for question, solution in workload.solutions.items():
        opening = re.search(rf"^(def|class) {question}\b.*\n", solution, re.MULTILINE).end()
        master = f"{solution[:opening]}    ### BEGIN SOLUTION\n{solution[opening:]}\n    ### END SOLUTION"
        cells.append(cell(master, solution=True, grade_id=question))
    if workload.harness:
        cells.append(cell(workload.harness, locked=True, grade_id="harness"))
    for number, check in enumerate(workload.checks):
        source = f"{check.visible}\n### BEGIN HIDDEN TESTS\n{check.hidden}\n### END HIDDEN TESTS".strip()
        cells.append(cell(source, grade=True, locked=True, points=check.points, grade_id=f"{check.question}-{number}"))
    write(course, {f"source/{workload.name}/{workload.name}.ipynb": notebook(cells)})
    measure(course, "nbgrader", "generate_assignment", workload.name)


def hand_in_to_nbgrader(course: Path, name: str, students: Iterable[Synthetic]) -> None:
    blank = (course / "release" / name / f"{name}.ipynb").read_bytes()
    files = {f"{s.student}/{name}/{name}.ipynb": fill_in(blank, s.student, s.answers) for s in students}
    write_files(course / "submitted", files)


def cell(source: str, **marks: object) -> dict:
    flags = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
    metadata = {"nbgrader": flags | marks} if marks else {}
    return {"cell_type": "code", "metadata": metadata, "source": source, "outputs": [], "execution_count": None}


def notebook(cells: Iterable[dict]) -> str:
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    cells = [each | {"id": f"cell-{number}"} for number, each in enumerate(cells)]
    return json.dumps({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5})


def write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def _clean(source: str) -> str:
    return dedent(source).strip()
