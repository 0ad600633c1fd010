"""Copies of an assignment's secrets among the files that students get."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from autograder.authoring.places import Places
from autograder.course.authored import ALTERNATIVES, read_files
from autograder.course.findings import Finding, listed, problem, warning
from autograder.course.model import Assignment, Files
from autograder.course.notebooks import RawCell, read_notebook
from autograder.errors import AutograderError
from autograder.pysource.lexical import python_text
from autograder.pysource.statements import statements

_MOST = 0.8  # of a function's text
_TELLING = 30  # characters; shorter text can turn up by chance
_TEXT_TYPES = (".py", ".txt", ".md", ".rst", ".html", ".toml", ".bak", ".orig", "~")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def leaks(assignment: Assignment, places: Places) -> Iterator[Finding]:
    """Look through the assignment's public files, and then through its release."""
    public = assignment.files | assignment.visible_tests | assignment.blank
    found = list(_leaks_in(places.public, public, assignment, places))
    yield from found
    for place, cell in _cells(places.public, public):
        if cell.outputs:
            yield warning(place, "it has stored output. `release` clears it, but clear it here too.")
    if all(each.is_warning for each in found):  # else the release holds the same, until it is written again
        released = read_files(places.release)
        yield from (each for each in _leaks_in(places.release, released, assignment, places) if not each.is_warning)
        for place, cell in _cells(places.release, released):
            if cell.outputs:
                yield problem(place, "it has stored output. Remove the file and run `autograder release`.")


def _leaks_in(folder: Path, files: Files, assignment: Assignment, places: Places) -> Iterator[Finding]:
    """Each copy of a hidden file, a solution, a hidden test or a model answer among these files."""
    secrets = assignment.hidden_tests | assignment.reference
    originals = {_squeezed(data): name for name, data in secrets.items() if _is_secret(name, data)}
    texts = {}
    for name, data in files.items():
        if name not in assignment.blank and (original := originals.get(_squeezed(data))):
            yield problem(folder / name, f"it is a copy of the hidden {original}, and students get it. Remove it.")
        elif name.endswith(_TEXT_TYPES):
            texts[str(folder / name)] = _squeezed(data)
    texts |= {place: _squeezed(cell.source.encode()) for place, cell in _cells(folder, files)}

    given = _squeezed("".join(_stubs(assignment)).encode())
    answers = {name for question in assignment.questions for name in question.names}
    solutions = assignment.reference | {f"{ALTERNATIVES}/{each.name}": each.content for each in assignment.alternatives}
    functions = [each for name, data in solutions.items() for each in _definitions(name, data) if each.name in answers]
    answer_lines = [(function.name, _lines(function, given)) for function in functions]
    test_lines = {
        name: [(test.name, _lines(test, b"")) for test in _definitions(name, data) if test.name[:4].lower() == "test"]
        for name, data in assignment.hidden_tests.items()
        if PurePosixPath(name).match("test_*.py")
    }
    for place, text in texts.items():
        if solved := dict.fromkeys(name for name, lines in answer_lines if _holds(text, name, lines)):
            yield problem(place, f"it gives students a solution of {listed(solved)}. Take that out.")
        for file, tests in test_lines.items():
            copied = [name for name, lines in tests if name.encode() in text and _holds(text, name, lines)]
            if copied and len(copied) >= _MOST * len(tests):
                yield problem(place, f"it gives students the hidden tests of {places.solutions / file}. Take them out.")
            elif copied:
                yield warning(place, f"it shows students the hidden {listed(copied)}, which a table of answers passes.")
        for question in assignment.questions:
            answer = _squeezed(question.model_answer.encode())
            if len(answer) > _TELLING and answer in text:
                yield problem(place, f"it gives students the model answer of {question.name}. Take that out.")


def _is_secret(name: str, data: bytes) -> bool:
    return bool(data.strip()) and PurePosixPath(name).name not in ("conftest.py", "README.md", "LICENSE")


def _squeezed(data: bytes) -> bytes:
    """Without what changes when text is pasted, indented, commented out or saved elsewhere."""
    return data.removeprefix(b"\xef\xbb\xbf").translate(bytes.maketrans(b"'", b'"'), b" \t\r\n#()")


def _cells(folder: Path, files: Files) -> Iterator[tuple[str, RawCell]]:
    for name in (name for name in files if name.endswith(".ipynb")):
        with suppress(AutograderError):  # `release_faults` reports it
            for number, cell in enumerate(read_notebook(files[name], name), 1):
                id = cell.nbgrader.get("grade_id")
                yield f"{folder / name}, cell {number}" + (f" ({id})" if id else ""), cell


def _stubs(assignment: Assignment) -> Iterator[str]:
    """Answer cells that are plainly unfinished: their lines are meant for students."""
    for template in assignment.templates:
        for cell in template.cells:
            if cell.question and cell.is_unfinished:
                yield cell.source


def _definitions(name: str, data: bytes) -> Iterator[_Definition]:
    is_notebook = name.endswith(".ipynb")
    sources = [cell.source for _, cell in _cells(Path(), {name: data}) if cell.kind == "code"]
    for source in sources if is_notebook else [python_text(data)]:
        yield from (each.node for each in statements(source) if isinstance(each.node, _Definition))


def _lines(definition: _Definition, given: bytes) -> list[bytes]:
    body = definition.body[1:] if ast.get_docstring(definition) else definition.body
    lines = (_squeezed(line.encode()) for statement in body for line in ast.unparse(statement).splitlines())
    return [line for line in lines if line not in given]


def _holds(text: bytes, name: str, lines: list[bytes]) -> bool:
    size, is_named = sum(map(len, lines)), f"def{name}".encode() in text
    return size > (0 if is_named else _TELLING) and sum(len(line) for line in lines if line in text) >= _MOST * size
