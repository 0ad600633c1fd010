"""A submission as the rules see it: the code that runs, in order, and whose it is."""

from __future__ import annotations

from collections.abc import Iterator

from autograder.course.authored import python_text
from autograder.course.model import Assignment, Files, Role
from autograder.course.rules import Code, Rulebook
from autograder.intake.model import Cell, Notebook, Work


def breaches(rulebook: Rulebook, assignment: Assignment, work: Work, files: Files, overlay: str = "") -> dict[str, str]:
    """What each question uses against the rules. `files` are the student's own."""
    if not rulebook:
        return {}
    is_release = not assignment.reference  # then the template and the files around it are the student's too
    modules = modules_among(assignment.files | files if is_release else files)
    return {
        question: use
        for notebook in work.notebooks
        for question, use in rulebook.breaches(list(_code(notebook, overlay, is_release)), modules).items()
    }


def modules_among(files: Files) -> dict[str, str]:
    return {
        path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): python_text(data)
        for path, data in files.items()
        if path.endswith(".py")
    }


def _code(notebook: Notebook, overlay: str, is_release: bool) -> Iterator[Code]:
    def is_skipped(cell: Cell) -> bool:
        return cell.role is Role.TRY_IT and not cell.edited

    # An untouched try-it cell runs only for a name that nothing else defines, so it goes first.
    for cell in sorted(notebook.cells, key=is_skipped, reverse=True):
        if cell.role is Role.TEST:
            yield from [Code(overlay)] * bool(overlay)
            yield Code("", test=cell.question or "(set-up)")
        elif cell.kind == "code":
            yield Code(cell.source, cell.edited or cell.role is Role.ADDED or is_release)
    yield Code(overlay)
