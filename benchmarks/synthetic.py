"""A seeded class of synthetic students for any assignment of the shipped course.

    python -m benchmarks.synthetic NAME FOLDER [--count 30] [--seed 0]

Each notebook is the template, with its answer cells filled from the reference, the alternatives and the mistakes, or
left blank. Every answer is signed, so no two submissions have the same bytes or the same code.
"""

from __future__ import annotations

import argparse
import ast
import json
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from autograder.course import load_assignment
from autograder.course.model import Assignment, Files, Role
from autograder.files import OutputFolder

COURSE = Path(__file__).resolve().parents[1]
REFERENCE, BLANK = "reference", "blank"


@dataclass(frozen=True)
class Synthetic:
    student: str
    files: Files
    answers: dict[str, str]  # by question; a blank one has no entry
    choices: dict[str, str]  # by question: "reference", "blank", "mistakes/<file>" or "alternatives/<file>"


class Author:
    """Writes notebooks for one assignment."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        (template,) = assignment.templates
        stubs = {cell.id: cell.source for cell in template.cells if cell.role is Role.ANSWER and cell.kind == "code"}
        self.names = {question: _bound(ast.parse(stub).body) for question, stub in stubs.items()}
        # By question, then by choice.
        self.known = {
            question.name: {REFERENCE: question.model_answer} for question in assignment.questions if question.manual
        }
        for question in stubs:
            self.known[question] = {REFERENCE: self._extract(assignment.reference["reference.py"], question)}
        for folder, variants in (("mistakes", assignment.mistakes), ("alternatives", assignment.alternatives)):
            for variant in variants:
                for question in variant.questions:
                    self.known[question][f"{folder}/{variant.name}"] = self._extract(variant.content, question)

    def student(self, student: str, rng: random.Random, skill: float) -> Synthetic:
        """Gets each question right with probability `skill`. A quarter of the others stay blank."""
        choices, answers = {}, {}
        for question, known in self.known.items():
            wrong = [choice for choice in known if choice.startswith("mistakes/")]
            if rng.random() < skill:
                choices[question] = rng.choice([choice for choice in known if choice not in wrong])
            else:
                choices[question] = rng.choice(wrong) if wrong and rng.random() < 0.75 else BLANK
            if choices[question] != BLANK:
                answer = known[choices[question]]
                answers[question] = f"{answer}\n\n\nauthor = {student!r}" if question in self.names else answer
        return Synthetic(student, self.notebook(student, answers), answers, choices)

    def notebook(self, student: str, answers: Mapping[str, str]) -> Files:
        """The template, with these answers in their questions' cells."""
        ((name, blank),) = self.assignment.blank.items()
        return {name: fill_in(blank, student, answers)}

    def _extract(self, content: bytes, question: str) -> str:
        """A question's definitions from a file of answers, with the imports and helpers that they use."""
        source = content.decode()
        statements, lines = ast.parse(source).body, source.splitlines()
        answers = set().union(*self.names.values())
        wanted: set[str] = set()
        reached = self.names[question]
        while reached != wanted:
            wanted = reached
            kept = [statement for statement in statements if _bound([statement]) & wanted]
            used = {node.id for statement in kept for node in ast.walk(statement) if isinstance(node, ast.Name)}
            reached = wanted | (used - answers)
        starts = [min(node.lineno for node in (each, *getattr(each, "decorator_list", ()))) for each in kept]
        return "\n\n\n".join("\n".join(lines[n - 1 : each.end_lineno]) for n, each in zip(starts, kept, strict=True))


def fill_in(blank: bytes, student: str, answers: Mapping[str, str]) -> bytes:
    notebook = json.loads(blank)
    notebook["metadata"]["authors"] = [{"name": student}]
    for cell in notebook["cells"]:
        if (question := cell["metadata"].get("nbgrader", {}).get("grade_id")) in answers:
            cell["source"] = answers[question].splitlines(keepends=True)
    return json.dumps(notebook, indent=1).encode()


def _bound(statements: list[ast.stmt]) -> set[str]:
    names = set()
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            names |= {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
        else:
            names |= {n.id for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return names


def submissions(assignment: Assignment, count: int, seed: int = 0) -> Iterator[Synthetic]:
    """A class that gets about four answers in five right. A larger class begins with the smaller one."""
    author, rng = Author(assignment), random.Random(seed)
    for number in range(count):
        yield author.student(f"synthetic-{number:05}", rng, skill=rng.betavariate(4, 1))


def write_class(folder: Path, assignment: Assignment, count: int, seed: int = 0) -> None:
    """Writes `folder/<student>/<assignment>/<notebook>`."""
    with OutputFolder(folder) as out:
        for submission in submissions(assignment, count, seed):
            for name, content in submission.files.items():
                out.write(f"{submission.student}/{assignment.name}/{name}", content)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    write_class(options.folder, load_assignment(COURSE, options.name), options.count, options.seed)
