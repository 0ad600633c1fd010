"""Mutants: the reference solution as a submission, with one small change in the part that students write."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.authoring.findings import CodeChange
from autograder.authoring.operators import mutate
from autograder.authoring.places import Places
from autograder.course.kind import SolutionPiece
from autograder.course.model import Assignment, Files
from autograder.course.notebooks import read_document
from autograder.pysource import lexical
from autograder.pysource.statements import statements, without_magics


@dataclass(frozen=True)
class Mutant:
    """The reference with one change."""

    change: CodeChange
    questions: tuple[str, ...]  # those whose tests should catch it
    _piece: SolutionPiece
    _source: str

    def submission(self, reference: Files) -> Files:
        """The reference's files, with this change made."""
        file, cell = self._piece.file, self._piece.cell
        if cell is None:
            return reference | {file: self._source.encode()}
        notebook = read_document(reference[file], file)
        notebook["cells"][cell]["source"] = self._source
        return reference | {file: json.dumps(notebook).encode()}


def mutants(assignment: Assignment, places: Places) -> Iterator[Mutant]:
    """Every mutant of the parts of the reference that students have to write."""
    pieces = places.kind.solution_pieces(assignment)
    parsed = [(piece, statement) for piece in pieces for statement in _python_statements(piece.source)]
    users = _Users(assignment, [statement for _, statement in parsed])
    for piece, statement in parsed:
        if questions := piece.questions or users.of(statement):
            yield from _mutants_of(statement, piece, questions, places)


def _mutants_of(
    statement: ast.stmt, piece: SolutionPiece, questions: tuple[str, ...], places: Places
) -> Iterator[Mutant]:
    for source, before, after, line in _changed_sources(statement, piece.source, piece.given):
        place = places.reference_line(piece.file, piece.cell, line)
        yield Mutant(CodeChange(questions[0], place, before, after), questions, piece, source)


def first_mutant(solved: str, stub: str) -> str:
    """A solved cell with one small change to the part that students write, if there is any to make."""
    changes = (change for each in _python_statements(solved) for change in _changed_sources(each, solved, stub))
    return next((source for source, *_ in changes), solved)


def _changed_sources(statement: ast.stmt, source: str, stub: str) -> Iterator[tuple[str, str, str, int]]:
    """For each change to this statement: the whole source, the line before and after, and that line's number."""
    lines, given = source.split("\n"), {line.strip() for line in stub.split("\n")}
    decorators = getattr(statement, "decorator_list", ())
    first, last = min(each.lineno for each in [statement, *decorators]) - 1, (statement.end_lineno or 0) - 1
    above = [*lines[:first], lines[first].encode()[: statement.col_offset].decode()]
    rest = lines[last].encode()[statement.end_col_offset :].decode(errors="ignore")
    below = [rest if rest.lstrip().startswith(";") else "", *lines[last + 1 :]]
    module = ast.Module([statement], [])
    seen = {ast.unparse(module)}
    for before, after, line in mutate(module):
        if lines[line - 1].strip() not in given and (text := ast.unparse(module)) not in seen:
            seen.add(text)
            yield "\n".join(above) + text + "\n".join(below), _heading(before), _heading(after), line


def _heading(statement: ast.stmt) -> str:
    return next(line for line in ast.unparse(statement).splitlines() if line and line[0] != "@")


def _python_statements(source: str) -> list[ast.stmt]:
    """Magics become `pass` on their own lines, so that every statement keeps its place in the source."""
    return [each.node for each in statements(without_magics(source)) if each.node]


class _Users:
    """An answer's own tests must catch a change to it. A helper's may be caught by those of any answer that uses it."""

    def __init__(self, assignment: Assignment, statements: list[ast.stmt]) -> None:
        self._answers = {each.name: set(each.names) for each in assignment.questions if not each.manual}
        texts = lexical.definition_texts(map(ast.unparse, statements))
        self._reached = {question: lexical.reached_from(names, texts) for question, names in self._answers.items()}

    def of(self, statement: ast.stmt) -> tuple[str, ...]:
        names = lexical.bindings(ast.unparse(statement))
        own = tuple(question for question, answer in self._answers.items() if answer & names)
        users = tuple(question for question, reached in self._reached.items() if reached & names)
        return own or users or tuple(self._answers)
