"""Loads this project's own format: assignments/<name>/ with solutions/<name>/, or a release on its own."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from autograder.course import authored
from autograder.course.answers import with_answer_names
from autograder.course.authored import ALTERNATIVES, CONFIG, MISTAKES, REFERENCES, RUBRIC
from autograder.course.findings import AuthoringErrors, unless_faulty
from autograder.course.model import Assignment, Question, Role, Template, TemplateCell
from autograder.course.notebooks import RawCell, read_notebook
from autograder.course.program.layout import program_names, students_files
from autograder.errors import AutograderError
from autograder.results import exact


def assignment_names(course: Path) -> list[str]:
    return sorted({path.parent.name for path in course.glob(f"assignments/*/{CONFIG}")} - set(program_names(course)))


def load_assignment(course: Path, name: str) -> Assignment:
    """The released part of the assignment, together with what solutions/<name>/ holds."""
    names = assignment_names(course)
    if not names:
        raise AutograderError(
            f"{course.resolve()} is not a course: it has neither assignments/<name>/{CONFIG} nor nbgrader's "
            "source/<name>/. Run this in the course folder, name that with -C, or start one with `autograder init`."
        )
    if name not in names:
        raise AutograderError(f"This course has no assignment named {name!r}. It has: {', '.join(names)}.")
    errors: list[str] = []
    solutions = course / "solutions" / name
    secret = authored.read_secret_files(solutions, errors)
    reference = {file: secret.pop(file) for file in REFERENCES if file in secret}
    if len(reference) != 1:
        errors.append(f"{solutions} needs one reference solution: {' or '.join(REFERENCES)}.")
    public = _load_public(course / "assignments" / name, None, errors)
    editable = students_files(public.files, secret, public.settings.hand_in)
    errors += authored.unsolved(editable, secret, solutions)
    solved = {file: secret.pop(file) for file in editable if file in secret}
    assignment = replace(
        public,
        name=name,
        questions=authored.with_rubrics(public.questions, solutions / RUBRIC, errors),
        reference=reference | solved,
        hidden_tests=secret,
        editable=tuple(editable),
        mistakes=authored.read_variants(solutions / MISTAKES, public.questions, errors),
        alternatives=authored.read_variants(solutions / ALTERNATIVES, public.questions, errors),
        neighbours=_neighbours(course, name),
    )
    if len(reference) != 1:
        raise AuthoringErrors(errors)
    return unless_faulty(assignment, errors)


def _neighbours(course: Path, name: str) -> dict[str, str]:
    found = {}
    for path in sorted(course.glob("assignments/*/*.ipynb")):
        if path.parent.name != name:
            with suppress(AutograderError, OSError):  # a fault there is no reason to stop here
                cells = read_notebook(path.read_bytes(), str(path))
                found[f"{path.parent.name}/{path.name}"] = "\n".join(cell.source for cell in cells)
    return found


def load_release(folder: Path, notebook: str | None = None) -> Assignment:
    """The part that students have. In a student's own folder, `notebook` says which of several is the template."""
    errors: list[str] = []
    return unless_faulty(_load_public(folder, notebook, errors), errors)


def assignment_near(test_file: Path) -> tuple[Assignment, Path]:
    """The assignment that a pytest file belongs to, in a course or a release, and the folder with its data."""
    for folder in test_file.parents:
        course = folder.parent.parent
        if (course / "solutions" / folder.name).is_dir() and folder.name in assignment_names(course):
            return load_assignment(course, folder.name), course / "assignments" / folder.name
        if (folder / CONFIG).exists():
            return load_release(folder), folder
    raise AutograderError(f"{test_file} is in neither solutions/<name>/ nor a folder with an {CONFIG}.")


def _load_public(folder: Path, notebook: str | None, errors: list[str]) -> Assignment:
    config = authored.read_config(folder / CONFIG, errors)
    files = authored.read_files(folder)
    del files[CONFIG]
    notebooks = [notebook] if notebook else [file for file in files if file.endswith(".ipynb") and "/" not in file]
    if len(notebooks) != 1:
        raise AuthoringErrors(
            [*errors, f"{folder} needs one template notebook, but has {', '.join(notebooks) or 'none'}."]
        )
    blank = {notebooks[0]: files.pop(notebooks[0])}
    path = folder / notebooks[0]
    try:
        raw = read_notebook(blank[notebooks[0]], str(path))
    except AutograderError as error:
        raise AuthoringErrors([*errors, str(error)]) from error
    # A student may copy an answer cell, and that is no slip.
    cells, questions = _read_cells(raw, path, errors if notebook is None else [])
    visible_tests = {file: files.pop(file) for file in list(files) if is_visible_test(file)}
    templates = (Template(notebooks[0], tuple(cells)),)
    return Assignment(
        name=folder.resolve().name,
        title=config.title or folder.resolve().name,
        templates=templates,
        questions=authored.with_rules(with_answer_names(questions, templates), config, folder / CONFIG, errors),
        files=files,
        reference={},
        blank=blank,
        visible_tests=visible_tests,
        settings=config.settings,
    )


def is_visible_test(file: str) -> bool:
    path = PurePosixPath(file)
    return path.match("test_*.py") or path.name == "conftest.py"


def _read_cells(raw: list[RawCell], path: Path, errors: list[str]) -> tuple[list[TemplateCell], list[Question]]:
    """The template's cells, and a question for each answer cell."""
    cells, questions, prose = [], [], ""
    first_with_id: dict[str, int] = {}
    for index, each in enumerate(raw):
        where = f"{path}, cell {index + 1}"
        cells.append(cell := _template_cell(each, index, where, errors))
        if (first := first_with_id.setdefault(cell.id, index)) != index:
            errors.append(f"{where}: its id {cell.id} repeats that of cell {first + 1}. Give each cell its own.")
        prose = cell.source if cell.role is Role.TEXT else prose
        if cell.question is None:
            continue
        if cell.kind == "code" and not each.nbgrader.get("grade"):
            questions.append(Question(cell.question))
            continue
        points = each.nbgrader.get("points")
        if not isinstance(points, int | float) or isinstance(points, bool) or not 0 <= points < float("inf"):
            errors.append(f"{where} ({cell.id}): a written answer needs a number of points in its metadata.")
            points = None
        worth = None if points is None else exact(points)
        questions.append(Question(cell.question, manual=True, points=worth, prompt=prose))
    return cells, questions


def _template_cell(cell: RawCell, index: int, where: str, errors: list[str]) -> TemplateCell:
    marks = cell.nbgrader
    name = str(marks.get("grade_id") or "")
    if marks.get("solution") or marks.get("task"):
        if name:
            role = Role.TEXT if marks.get("task") else Role.ANSWER
            return TemplateCell(name, role, cell.kind, cell.source, question=name, notebook_id=cell.id)
        errors.append(f"{where}: an answer cell needs a grade_id, its question's name.")
    elif marks.get("grade"):
        errors.append(f"{where} is marked as a test. In this format tests are pytest files: move it to one.")
    role = Role.TEXT if cell.kind != "code" else Role.TRY_IT if "try-it" in cell.tags else Role.GIVEN
    identity = name or cell.id or f"cell-{index}"
    return TemplateCell(identity, role, cell.kind, cell.source, locked=bool(marks.get("locked")), notebook_id=cell.id)
