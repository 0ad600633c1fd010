"""What a run of the visible tests says, and does not say. `check` and the web app's preview both go by this."""

from __future__ import annotations

import ast

from autograder.course.model import Assignment, Role
from autograder.intake.model import Cell, Work
from autograder.pysource import lexical
from autograder.pysource.statements import statements
from autograder.results import Result, Status


def without_empty_passes(assignment: Assignment, work: Work, result: Result) -> Result:
    """A test cell that has only hidden tests is no check here, and a blank answer is unanswered whatever it passes."""
    manual = {question.name for question in assignment.questions if question.manual}
    tests = (cell for template in assignment.templates for cell in template.cells if cell.role is Role.TEST)
    empty = {cell.question for cell in tests if _tests_nothing(cell.source)}
    answers = answers_by_question(work)
    for question in result.questions:
        if question.status is Status.PASSED and question.name not in manual:
            question.checks = [] if question.name in empty else question.checks
            cells = answers.get(question.name, [])
            is_elsewhere = question.answer and not lexical.is_stub(question.answer)
            if cells and not is_elsewhere and all(not cell.edited or lexical.is_stub(cell.source) for cell in cells):
                question.status = Status.UNANSWERED
                for check in question.checks:
                    check.status = Status.UNANSWERED
    return result


def answers_by_question(work: Work) -> dict[str, list[Cell]]:
    """By question, the code cells that answer it. Those of a test cell are the answers that come last before it."""
    found: dict[str, list[Cell]] = {}
    for notebook in work.notebooks:
        last: list[Cell] = []
        was_tested = False
        for cell in notebook.cells:
            if cell.role is Role.TEST:
                found[cell.question or ""], was_tested = last, True
            elif cell.kind == "code" and (cell.role is Role.ANSWER or (cell.role is Role.ADDED and cell.question)):
                last, was_tested = [cell] if was_tested else [*last, cell], False
                found.setdefault(cell.question or "", []).append(cell)
    return found


def _tests_nothing(source: str) -> bool:
    """Whether a test cell holds only comments, imports, docstrings and the printing of fixed text."""
    for statement in statements(source, "test"):
        match statement.node:
            case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(ast.Call(ast.Name("print"), [ast.Constant()])):
                pass
            case _:
                return False
    return True
