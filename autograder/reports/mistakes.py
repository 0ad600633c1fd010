"""Turns a group of wrong answers into a file in mistakes/, proven to behave as the group does."""

import ast
import re
from pathlib import Path

from autograder.course.model import Variant
from autograder.errors import AutograderError
from autograder.grading.grader import Grader
from autograder.intake import read_work
from autograder.pysource import lexical
from autograder.reports.excerpts import SourceStatement, asked_names, excerpt, own_cells
from autograder.reports.graded import GradedClass
from autograder.reports.groups import Group

_ELSEWHERE = "the fault lies outside this answer: write the file in mistakes/ yourself."
MEMBERS_TRIED = 5


def mistake_path(graded: GradedClass, group: Group, label: str) -> Path:
    folder = graded.course / "solutions" / graded.name / "mistakes"
    if group.mistake:
        raise AutograderError(f"Group {group.id} already matches {folder / group.mistake}. Edit its docstring instead.")
    path = folder / (re.sub(r"\W+", "_", f"{group.question} {label.removesuffix('.py') or group.id}") + ".py")
    if path.exists():
        raise AutograderError(
            f"{path} already exists.", "Choose another name with --mistake.", browser="Edit its docstring."
        )
    return path


def proven_mistake(graded: GradedClass, group: Group, hint: str) -> str:
    """The shortest member's code that, run on top of the reference, fails exactly as the group does."""
    assignment, members = graded.assignment, group.shortest(MEMBERS_TRIED)
    wanted, others = asked_names(assignment, group.question)
    reference = [cell.source for cell in own_cells(read_work(assignment, assignment.reference))]
    given = [cell.source for template in assignment.templates for cell in template.cells if cell.kind == "code"]
    taken = lexical.bindings("\n".join(reference + given)) - wanted
    with Grader(assignment, jobs=1, time_limits=graded.outline.time_limits) as grader:
        for work in filter(None, map(graded.read, graded.files(members))):
            source = overlay(excerpt(work, wanted, others), taken, hint)
            result = grader.grade_variant(Variant("a mistake.py", source.encode()), [group.question])
            if any(q.name == group.question and q.behaviour == group.behaviour for q in result.questions):
                return source
    raise AutograderError(
        f"On top of the reference, the code of {', '.join(members)} does not fail {group.question} as the group does.",
        f"If the tests have changed, run `autograder grade {graded.name}` first. Otherwise {_ELSEWHERE}",
        browser=f"If the tests have changed, grade the class again first. Otherwise {_ELSEWHERE}",
    )


def overlay(statements: list[SourceStatement], taken: set[str], hint: str) -> str:
    """Without comments or docstrings, which may name the student. Helpers give way to the reference's own names."""
    trees = [ast.parse(statement.source) for statement in statements]
    clashes = taken & {name for s in statements if not lexical.is_import(s.source) for name in s.binds}
    parts = [ast.unparse(ast.Module([ast.Expr(ast.Constant(hint))], []))]
    for statement, tree in zip(statements, trees, strict=True):
        renamed = {name: f"{name}_of_mistake" for name in clashes & (statement.binds | statement.uses)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                node.id = renamed.get(node.id, node.id)
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                node.name = renamed.get(node.name, node.name)
                if ast.get_docstring(node) is not None:
                    node.body = node.body[1:] or [ast.Pass()]
        code = ast.unparse(tree)
        parts.append(f"\n{code}\n" if lexical.definitions(code) else code)
    return re.sub(r"\n{4,}", "\n\n\n", "\n\n".join(parts)).rstrip() + "\n"
