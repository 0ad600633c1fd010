"""Reads a master notebook into what `otter assign` would make of it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.course.model import Role
from autograder.course.notebooks import ANSWER_TAG, RawCell, read_document
from autograder.course.otter import markers
from autograder.course.otter.cases import OtterQuestion, read_question, read_test_cell
from autograder.course.otter.config import (
    ExportCell,
    MasterConfig,
    SeedVariable,
    converted,
    read_yaml,
    with_shared_settings,
)
from autograder.course.otter.handout import (
    WRITTEN_STUB,
    HandoutCell,
    OtterNotebook,
    check_call,
    check_cell,
    supplied_cell,
)
from autograder.course.otter.markers import PlacedCell
from autograder.course.otter.solutions import with_students_seed, without_ignored_lines, without_solutions
from autograder.errors import AutograderError
from autograder.results import format_points

_Block = list[tuple[str, PlacedCell]]  # a question's cells, each with the name of the block that it lies in, or ""
_BLANK_TO_FILL = re.compile(r"(?m)^(?:[^#\n]*(?:=|\breturn))?[ \t]*\.\.\.[ \t]*(?:#.*)?$")
_OPENS, _CLOSES = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"


def read_settings(path: Path, cells: list[PlacedCell]) -> dict[str, Any]:
    """All of a master's settings, as Otter would read them. They may hold a token."""
    table: dict[str, Any] = {}
    for cell in cells:
        if cell.marker == markers.CONFIG:
            table |= read_yaml(cell.raw.source, cell.place)
    return with_shared_settings(table, path)


def is_master(path: Path) -> bool:
    return any(cell.marker == "begin question" for cell in markers.read_cells(path))


class OtterMaster:
    """A master's settings, and the handout with its questions. `model_answers` are those of written questions."""

    def __init__(self, path: Path) -> None:
        cells = markers.read_cells(path)
        match read_document(path.read_bytes(), str(path)):
            case {"metadata": {"kernelspec": {"language": str(language)}}} if "python" not in language.lower():
                raise AutograderError(
                    f"{path} is written in {language}, and autograder runs only Python. Keep it in Otter."
                )
        self.config = converted(read_settings(path, cells), MasterConfig, f"{path}, ASSIGNMENT CONFIG")
        self.handout = OtterNotebook(path.name, [], [])
        self.prompts: dict[str, str] = {}
        self.model_answers: dict[str, str] = {}
        self._place = str(path)
        self._comments: list[str] = []  # for Otter's PDF export, due at the start of the next cell
        self._add_opening()
        self._read([cell for cell in cells if cell.marker != markers.CONFIG])
        self._add_comments()
        self._add_closing()

    def _read(self, cells: list[PlacedCell]) -> None:
        opened: list[PlacedCell] = []
        members: _Block = []
        for cell in cells:
            edge, _, name = cell.marker.partition(" ")
            inside = opened[-1].marker.partition(" ")[2] if opened else ""
            if not edge and opened:
                members.append(("" if inside == "question" else inside, cell))
            elif not edge:
                self._add(self._handed_out(cell))
            elif edge == "begin" and inside == ("" if name == "question" else "question"):
                opened.append(cell)
            elif edge == "end" and name == inside:
                start = opened.pop()
                if not opened:
                    self._add_question(read_question(read_yaml(start.raw.source, start.place), start.place), members)
                    members = []
            elif inside and (edge == "begin" or any(each.marker == f"begin {name}" for each in opened)):
                raise _unclosed(opened[-1])
            else:
                missing = "BEGIN QUESTION" if edge == "begin" else f"BEGIN {name.upper()}"
                raise AutograderError(f"{cell.place}: no `# {missing}` comes before it. Add that, in a raw cell.")
        if opened:
            raise _unclosed(opened[-1])

    def _handed_out(self, cell: PlacedCell, block: str = "") -> HandoutCell:
        solved = source = without_ignored_lines(cell.raw.source)
        if cell.raw.kind == "code" and (block == "solution" or self.config.strip_solutions_from_all_cells):
            source = without_solutions(solved, cell.place)
        is_answer = bool(block) or source != solved
        if isinstance(seed := self.config.seed, SeedVariable) and seed.variable:
            source = with_students_seed(source, seed.variable, seed.student_value)
        raw = replace(cell.raw, source=source, outputs=[])
        if not is_answer:
            return supplied_cell(raw, cell.place, solved)
        raw.metadata = raw.metadata | {"tags": [*raw.tags, ANSWER_TAG]}
        return HandoutCell(raw, Role.ANSWER, solved, cell.place)

    def _add_question(self, question: OtterQuestion, members: _Block) -> None:
        if earlier := next((each for each in self.handout.questions if each.name == question.name), None):
            raise AutograderError(f"{question.place}: {question.name} is also the name in {earlier.place}. Rename one.")
        self.handout.questions.append(question)
        cells: list[HandoutCell] = []
        answers: list[str] = []
        has_prompt = any(block == "prompt" for block, _ in members)
        has_solution = any(block == "solution" for block, _ in members)
        for block, cell in members:
            if block == "tests":
                if cell.raw.kind != "code":
                    raise AutograderError(f"{cell.place}: only code cells may lie among the tests. Move it out.")
                question.cases.append(read_test_cell(cell.raw, cell.place, self.config.has_doctests))
            elif block == "solution" and cell.raw.kind == "markdown" and "otter_include" not in cell.raw.tags:
                answers.append(without_ignored_lines(cell.raw.source))
                if question.manual and not has_prompt:
                    first = next((at for at, each in enumerate(cells) if each.role is Role.ANSWER), len(cells))
                    stub = RawCell("markdown", WRITTEN_STUB, metadata={"tags": [ANSWER_TAG]})
                    cells.insert(first, HandoutCell(stub, Role.ANSWER, answers[-1], cell.place))
                    has_prompt = True
            elif not (block or has_solution) and cell.raw.kind == "code" and _BLANK_TO_FILL.search(cell.raw.source):
                cells.append(self._handed_out(cell, "prompt"))  # the author wrote the blanks, and no solution
            else:
                cells.append(self._handed_out(cell, block))
                if block == "solution" and cell.raw.kind == "code" and not question.cases:
                    answers.append(f"````python\n{cells[-1].solved}\n````")
        prose = [cell for cell in cells if cell.role is Role.TEXT and cell.raw.kind == "markdown"]
        written = self._assign(question, cells)
        if written:
            self.prompts[written] = "\n\n".join(cell.raw.source for cell in prose)
            self.model_answers[written] = "\n\n".join(answers)
        if self.config.show_question_points and prose:
            prose[-1].raw.source += f"\n\n_Points:_ {format_points(question.total)}"
        is_exported = question.manual or question.export
        self._comments += [_OPENS] * is_exported
        for each in cells:
            self._add(each)
        if question.cases:
            is_shown = question.check_cell and (has_prompt or not all(case.hidden for case in question.cases))
            self.handout.cells.append(check_cell(question, check_call(question.name) if is_shown else ""))
        self._comments += [_CLOSES] * is_exported

    def _assign(self, question: OtterQuestion, cells: list[HandoutCell]) -> str:
        """Give the answer cells their question. Returns the name of the part that is marked by hand, if any."""
        written = f"{question.name} (written)" if question.cases else question.name
        answers = [cell for cell in cells if cell.role is Role.ANSWER]
        for cell in answers:
            is_tested = question.cases and cell.raw.kind == "code"
            cell.question = question.name if is_tested else written if question.manual else None
        if question.manual and not question.cases and not answers and cells:
            cells[0].question = written  # a task: the marker looks through the whole notebook
        return written if any(cell.question == written for cell in cells) else ""

    def _add(self, cell: HandoutCell) -> None:
        if cell.role is Role.TEXT and cell.raw.kind == "markdown":
            cell.solved = cell.raw.source = "\n\n".join([*self._comments, cell.raw.source])
            self._comments = []
        self._add_comments()
        self.handout.cells.append(cell)

    def _add_comments(self) -> None:
        comments, self._comments = self._comments, []
        if comments:
            self._add_made("markdown", "\n\n".join([*comments, ""]))

    def _add_made(self, kind: str, source: str, role: Role | None = None) -> None:
        cell = supplied_cell(RawCell(kind, source), self._place)
        self.handout.cells.append(replace(cell, role=role or cell.role))

    def _add_opening(self) -> None:
        if self.config.init_cell:
            if self.config.runs_on == "colab":
                self._add_made("code", "%pip install -q otter-grader", Role.TRY_IT)
            argument = f'"{self.handout.name}"' if self.config.runs_on == "default" else ""
            self._add_made("code", f"# Initialize Otter\nimport otter\ngrader = otter.Notebook({argument})")

    def _add_closing(self) -> None:
        """The texts are those in students' notebooks, which are matched against them."""
        if self.config.check_all_cell:
            text = "---\n\nTo double-check your work, the cell below will rerun all of the autograder tests."
            self._add_made("markdown", text)
            self._add_made("code", "grader.check_all()", Role.TRY_IT)
        if export := self.config.export:
            text = (
                "## Submission\n\nMake sure you have run all cells in your notebook in order before running the cell "
                "below, so that all images/graphs appear in the output. The cell below will generate a zip file for "
                "you to submit." + " **Please save before exporting!**" * (not export.force_save)
            )
            self._add_made("markdown", "\n\n".join(filter(None, [text, export.instructions])))
            self._add_made("code", _export_call(export, self.config.student_files), Role.TRY_IT)


def _export_call(export: ExportCell, student_files: list[str]) -> str:
    files = [*export.files, *student_files]
    arguments = [f"{key}=False" for key in ("filtering", "pdf") if not getattr(export, key)]
    arguments += [f"{key}=True" for key in ("force_save", "run_tests", "ignore_log") if getattr(export, key)]
    reminder = "# Save your notebook first, then run this cell to export your submission.\n" * (not export.force_save)
    return f"{reminder}grader.export({', '.join(arguments + [f'files={files}'] * bool(files))})"


def _unclosed(start: PlacedCell) -> AutograderError:
    name = start.marker.partition(" ")[2].upper()
    return AutograderError(f"{start.place}: `# BEGIN {name}` has no `# END {name}`. Add that, in a raw cell.")
