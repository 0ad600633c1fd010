"""Loads this project's own format: assignments/<name>/ with solutions/<name>/, or a release on its own."""

from __future__ import annotations

from collections import Counter
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from autograder.course.authored import read_config, read_files, read_variants, with_rubrics, with_rules
from autograder.course.model import Assignment, Question, Role, Template, TemplateCell
from autograder.course.notebooks import RawCell, read_notebook
from autograder.errors import AutograderError
from autograder.results import exact

CONFIG = "assignment.toml"
_REFERENCES = ("reference.py", "reference.ipynb")


def assignment_names(course: Path) -> list[str]:
    return sorted(path.parent.name for path in course.glob(f"assignments/*/{CONFIG}"))


def submissions_folder(course: Path) -> Path:
    return course / "submitted"


def load_assignment(course: Path, name: str) -> Assignment:
    names = assignment_names(course)
    if not names:
        raise AutograderError(
            f"{course.resolve()} is not a course: it has neither assignments/<name>/{CONFIG} nor nbgrader's "
            "source/<name>/. Run this in the course folder, name that with -C, or start one with `autograder init`."
        )
    if name not in names:
        raise AutograderError(f"This course has no assignment named {name!r}. It has: {', '.join(names)}.")
    public, solutions = load_release(course / "assignments" / name), course / "solutions" / name
    secret = read_files(solutions)
    reference = {file: secret.pop(file) for file in _REFERENCES if file in secret}
    if len(reference) != 1:
        raise AutograderError(f"{solutions} needs one reference solution: {' or '.join(_REFERENCES)}.")
    return replace(
        public,
        name=name,
        questions=with_rubrics(public.questions, solutions / "rubric.toml"),
        reference=reference,
        hidden_tests={
            file: content
            for file, content in secret.items()
            if file != "rubric.toml" and not file.startswith(("mistakes/", "alternatives/"))
        },
        mistakes=read_variants(solutions / "mistakes", public.questions),
        alternatives=read_variants(solutions / "alternatives", public.questions),
    )


def load_release(folder: Path, notebook: str | None = None) -> Assignment:
    """The part that students have. In a student's own folder, `notebook` says which of several is the template."""
    config = read_config(folder / CONFIG)
    files = read_files(folder)
    del files[CONFIG]
    notebooks = [notebook] if notebook else [file for file in files if file.endswith(".ipynb") and "/" not in file]
    if len(notebooks) != 1:
        raise AutograderError(f"{folder} needs one template notebook, but has {', '.join(notebooks) or 'none'}.")
    blank = {notebooks[0]: files.pop(notebooks[0])}
    path = folder / notebooks[0]
    cells = read_notebook(blank[notebooks[0]], str(path))
    template = Template(notebooks[0], tuple(_template_cell(cell, index, path) for index, cell in enumerate(cells)))
    if notebook is None and (repeated := [id for id, n in Counter(c.id for c in template.cells).items() if n > 1]):
        raise AutograderError(f"{path}: more than one cell has the id {', '.join(repeated)}. Give each its own.")
    visible_tests = {file: files.pop(file) for file in list(files) if _is_test(PurePosixPath(file))}
    return Assignment(
        name=folder.resolve().name,
        title=config.title or folder.resolve().name,
        templates=(template,),
        questions=with_rules(_questions(template, cells, path), config, folder / CONFIG),
        files=files,
        reference={},
        blank=blank,
        visible_tests=visible_tests,
        settings=config.settings,
    )


def _is_test(path: PurePosixPath) -> bool:
    return path.match("test_*.py") or path.name == "conftest.py"


def _template_cell(cell: RawCell, index: int, path: Path) -> TemplateCell:
    marks = cell.metadata.get("nbgrader") or {}
    name = marks.get("grade_id")
    if marks.get("solution") or marks.get("task"):
        if not name:
            raise AutograderError(f"{path}, cell {index + 1}: an answer cell needs a grade_id, its question's name.")
        role = Role.TEXT if marks.get("task") else Role.ANSWER
        return TemplateCell(name, role, cell.kind, cell.source, question=name, notebook_id=cell.id)
    if marks.get("grade"):
        raise AutograderError(
            f"{path}, cell {index + 1} is marked as a test. In this format tests are pytest files: move it to one."
        )
    role = (
        Role.TEXT if cell.kind != "code" else Role.TRY_IT if "try-it" in cell.metadata.get("tags", ()) else Role.GIVEN
    )
    identity = name or cell.id or f"cell-{index}"
    return TemplateCell(identity, role, cell.kind, cell.source, locked=bool(marks.get("locked")), notebook_id=cell.id)


def _questions(template: Template, cells: list[RawCell], path: Path) -> list[Question]:
    questions, prose = [], ""
    for cell, raw in zip(template.cells, cells, strict=True):
        prose = cell.source if cell.role is Role.TEXT else prose
        if cell.question is None:
            continue
        marks = raw.metadata["nbgrader"]
        if cell.kind == "code" and not marks.get("grade"):
            questions.append(Question(cell.question))
            continue
        points = marks.get("points")
        if type(points) not in (int, float) or not 0 <= points < float("inf"):
            raise AutograderError(f"{path}, cell {cell.id}: a written answer needs a number of points in its metadata.")
        questions.append(Question(cell.question, manual=True, points=exact(points), prompt=prose))
    return questions
