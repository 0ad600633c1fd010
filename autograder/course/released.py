"""Loading an assignment from a student's own folder, for `check`. The template there has become their work."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.authored import CONFIG, read_config, read_files, read_table
from autograder.course.model import PYTEST, TEST_CELLS, Assignment, Files, Question, Role, Rules, Template, TemplateCell
from autograder.course.native.load import is_visible_test, load_release
from autograder.course.notebooks import read_document, read_notebook
from autograder.course.program.load import load_released_program
from autograder.course.release_record import RECORD, ReleaseRecord, enclosing_release, read_record
from autograder.errors import AutograderError
from autograder.pysource import lexical
from autograder.results import exact


class ReleasedRules(Struct):
    """An nbgrader release has no settings file, so its notebook's metadata has these for each question with any."""

    forbid: tuple[str, ...] = ()
    names: tuple[str, ...] = ()


class StudentCopy(Struct):
    """An assignment in a student's own folder, and the work to check."""

    assignment: Assignment
    files: Files
    is_recorded: bool = False  # the assignment is as it was released; else it is whatever the folder now holds
    replaced: list[str] = []  # the instructor's modules and tests that the student edited; the released ones are used
    changed: list[str] = []  # the other given files that they edited, which cannot be put back


def load_released(folder: Path, file: Path | None, *, any_notebook: bool = False) -> StudentCopy:
    """The work to check is `file`, or the folder's one notebook."""
    if file is not None:
        file = folder / file
        if not file.is_file():
            raise AutograderError(f"There is no file {file}.")
        if _is_release(file.parent) or not _is_release(folder):
            folder = file.parent
    folder = enclosing_release(folder)
    notebooks, record = sorted(folder.glob("*.ipynb")), read_record(folder)
    if (folder / CONFIG).exists() and not (file and file.suffix == ".ipynb") and _is_program(folder, notebooks):
        program, work = load_released_program(folder)
        return _as_recorded(program, work, record, folder) if record else StudentCopy(program, work)
    if not notebooks and not (file and record):
        raise AutograderError(f"{folder.resolve()} has no notebook. Run this in the folder that you unzipped.")
    if len(notebooks) > 1 and not (file or any_notebook):
        names = ", ".join(path.name for path in notebooks)
        raise AutograderError(f"There are several notebooks here ({names}). Name yours: autograder check FILE")
    usual = [path for path in notebooks if path == file] or [p for p in notebooks if p.stem == folder.resolve().name]
    file = file or (usual or notebooks)[0]
    work = {file.name: file.read_bytes()}
    if record and record.templates:
        return _as_recorded(_from_record(record, folder, file), work, record, folder)
    notebook = (usual or notebooks)[0]
    assignment = load_release(folder, notebook.name) if (folder / CONFIG).exists() else _nbgrader(notebook)
    # There is no untouched template to compare with, so no cell may pass for an untouched stub.
    templates = tuple(replace(each, cells=tuple(map(_unknown, each.cells))) for each in assignment.templates)
    others = {name: data for name, data in assignment.files.items() if name != file.name}
    questions = tuple(_without_helpers(each, assignment.templates[0]) for each in assignment.questions)
    return StudentCopy(replace(assignment, templates=templates, questions=questions, files=others), work)


def _is_release(folder: Path) -> bool:
    return (folder / CONFIG).exists() or (folder / RECORD).exists()


def _from_record(record: ReleaseRecord, folder: Path, file: Path) -> Assignment:
    """With the one released notebook that the file is made from, and the files that lie beside it now."""
    words = lexical.words(file.read_text(encoding="utf-8", errors="replace"))

    def likeness(template: Template) -> tuple[bool, int]:
        return Path(template.name).stem == file.stem, sum(cell.id in words for cell in template.cells)

    template, name = max(record.templates, key=likeness), folder.resolve().name
    asked = {cell.question for cell in template.cells}
    files = {path: data for path, data in read_files(folder).items() if path not in (file.name, template.name, CONFIG)}
    has_test_cells = not (folder / CONFIG).exists() and any(cell.role is Role.TEST for cell in template.cells)
    tests = {} if has_test_cells else {path: files.pop(path) for path in list(files) if is_visible_test(path)}
    questions = tuple(question for question in record.questions if question.name in asked)
    runner = TEST_CELLS if has_test_cells else PYTEST
    return Assignment(name, name, (template,), questions, files, {}, {}, visible_tests=tests, runner=runner)


def _as_recorded(assignment: Assignment, work: Files, record: ReleaseRecord, folder: Path) -> StudentCopy:
    """With the instructor's own code, tests and settings in place of the student's copies, as in grading."""
    present, released = read_files(folder), record.given_code | record.visible_tests
    replaced = [path for path in released if path in present and lexical.python_text(present[path]) != released[path]]
    assignment = replace(
        assignment,
        files=assignment.files | {path: text.encode() for path, text in record.given_code.items()},
        visible_tests=assignment.visible_tests | {path: text.encode() for path, text in record.visible_tests.items()},
        settings=replace(record.settings, hand_in=assignment.settings.hand_in),
        endings=record.endings,
    )
    return StudentCopy(assignment, work, True, replaced, record.changed(present))


def _is_program(folder: Path, notebooks: list[Path]) -> bool:
    """A student may keep a notebook of their own beside a program, but it has no answer cells."""
    if not read_config(folder / CONFIG, []).settings.hand_in:
        return False
    return not any(b'"grade_id"' in path.read_bytes() for path in notebooks)


def _without_helpers(question: Question, template: Template) -> Question:
    """The student's cell may define more than the stub did. A function of the question's own name is the answer."""
    defines_it = any(cell.id == question.name and cell.id in lexical.bindings(cell.source) for cell in template.cells)
    return replace(question, names=(question.name,)) if defines_it else question


def _unknown(cell: TemplateCell) -> TemplateCell:
    """The cell with a stand-in for its stub, which the student has typed over."""
    if cell.role is not Role.ANSWER:
        return cell
    stub = f"def {cell.id}():\n    raise NotImplementedError"
    return replace(cell, source=stub if cell.kind == "code" else "YOUR ANSWER HERE")


def _nbgrader(notebook: Path) -> Assignment:
    """A release that nbgrader made, whose only tests are the visible ones in the student's own notebook."""
    data = notebook.read_bytes()
    cells, questions = [], {}
    match read_document(data, str(notebook)):
        case {"metadata": {"autograder": {"rules": dict(released_rules)}}}:
            pass
        case _:
            released_rules = {}
    for position, cell in enumerate(read_notebook(data, str(notebook))):
        marks, name = cell.nbgrader, str(cell.nbgrader.get("grade_id") or f"cell-{position}")
        is_test = marks.get("grade") and not (marks.get("solution") or marks.get("task"))
        kind = "code" if is_test else cell.kind  # grading turns a test that was made Markdown into code again
        if is_test and name in questions:
            continue
        if is_test:
            rules = read_table(released_rules.get(name, {}), ReleasedRules, name, [])
            points = exact(marks.get("points") or 0)
            questions[name] = Question(name, points=points, rules=Rules(rules.forbid), names=rules.names)
        role = (
            Role.TEST
            if is_test
            else Role.TEXT
            if cell.kind != "code"
            else Role.ANSWER
            if marks.get("solution")
            else Role.GIVEN
        )
        question, locked = name if is_test else None, bool(is_test or (role is Role.GIVEN and marks.get("locked")))
        cells.append(TemplateCell(name, role, kind, cell.source, "", question, locked, cell.id))
    if not questions:
        raise AutograderError(
            f"{notebook} has no test cells, and there is no {CONFIG} beside it. "
            "Run this in the folder that you unzipped, with all its files."
        )
    files = {name: content for name, content in read_files(notebook.parent).items() if name != notebook.name}
    template = Template(notebook.name, tuple(cells))
    return Assignment(
        notebook.stem,
        notebook.stem,
        (template,),
        tuple(questions.values()),
        files,
        {},
        {notebook.name: data},
        runner=TEST_CELLS,
    )
