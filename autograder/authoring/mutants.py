"""Mutants: the reference solution as a submission, with one small change in the part that students write."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.authoring.findings import CodeChange
from autograder.authoring.operators import mutate
from autograder.authoring.places import Places
from autograder.course.model import Assignment, Files, Role
from autograder.course.notebooks import read_document, read_notebook
from autograder.pysource import lexical
from autograder.pysource.lexical import python_text

_MAGIC = re.compile(r"^([ \t]*)[%!](?![= ]).*", re.MULTILINE)


@dataclass(frozen=True)
class _Piece:
    """A file of the reference, or one of its cells."""

    file: str
    cell: int | None
    source: str
    given: str  # students get these lines, so no test need pin them down
    questions: tuple[str, ...] = ()  # those that it can affect, its own first; empty where its names must tell


@dataclass(frozen=True)
class Mutant:
    change: CodeChange
    questions: tuple[str, ...]  # those whose tests should catch it
    _piece: _Piece
    _source: str

    def submission(self, reference: Files) -> Files:
        file, cell = self._piece.file, self._piece.cell
        if cell is None:
            return reference | {file: self._source.encode()}
        notebook = read_document(reference[file], file)
        notebook["cells"][cell]["source"] = self._source
        return reference | {file: json.dumps(notebook).encode()}


def mutants(assignment: Assignment, places: Places) -> Iterator[Mutant]:
    pieces = _native_pieces(assignment) if places.is_native else _nbgrader_pieces(assignment)
    parsed = [(piece, statement) for piece in pieces for statement in _statements(piece.source)]
    users = _Users(assignment, [statement for _, statement in parsed])
    for piece, statement in parsed:
        if questions := piece.questions or users.of(statement):
            yield from _mutants_of(statement, piece, questions, places)


def _mutants_of(statement: ast.stmt, piece: _Piece, questions: tuple[str, ...], places: Places) -> Iterator[Mutant]:
    lines, given = piece.source.split("\n"), {line.strip() for line in piece.given.split("\n")}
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
            place = places.reference_line(piece.file, piece.cell, line)
            change = CodeChange(questions[0], place, _heading(before), _heading(after))
            yield Mutant(change, questions, piece, "\n".join(above) + text + "\n".join(below))


def _heading(statement: ast.stmt) -> str:
    return next(line for line in ast.unparse(statement).splitlines() if line and line[0] != "@")


def _statements(source: str) -> list[ast.stmt]:
    for text in (source, _MAGIC.sub(r"\1pass", source)):
        try:
            return ast.parse(text).body
        except (SyntaxError, ValueError):
            continue
    return []


def _native_pieces(assignment: Assignment) -> Iterator[_Piece]:
    cells = assignment.templates[0].cells
    given = "\n".join(cell.source for cell in cells if cell.role in (Role.GIVEN, Role.ANSWER))
    for file, data in assignment.reference.items():
        if file.endswith(".py"):
            yield _Piece(file, None, python_text(data), given)
        else:
            yield from _own_cells(assignment, file, given)


def _own_cells(assignment: Assignment, file: str, given: str, questions: tuple[str, ...] = ()) -> Iterator[_Piece]:
    cells = [cell for template in assignment.templates for cell in template.cells]
    unchanged = {cell.source for cell in cells} | {cell.master for cell in cells if cell.role is Role.TEST}
    for number, cell in enumerate(read_notebook(assignment.reference[file], file)):
        if cell.kind == "code" and cell.source not in unchanged:
            yield _Piece(file, number, cell.source, given, questions)


def _nbgrader_pieces(assignment: Assignment) -> Iterator[_Piece]:
    """Any later test cell may depend on an answer."""
    tested = tuple(question.name for question in assignment.questions if not question.manual)
    for template in (each for each in assignment.templates if each.name in assignment.reference):
        solved = read_notebook(assignment.reference[template.name], template.name)
        for number, (cell, answer) in enumerate(zip(template.cells, solved, strict=True)):
            if cell.role is Role.ANSWER and cell.kind == "code" and cell.question in tested:
                yield _Piece(template.name, number, answer.source, cell.source, tested[tested.index(cell.question) :])
    for file, data in assignment.reference.items():
        if file.endswith(".py"):
            yield _Piece(file, None, python_text(data), python_text(assignment.files.get(file, b"")), tested)
        elif file.endswith(".ipynb") and file not in assignment.blank:
            given = "\n".join(cell.source for template in assignment.templates for cell in template.cells)
            yield from _own_cells(assignment, file, given, tested)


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
