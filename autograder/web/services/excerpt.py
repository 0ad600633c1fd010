"""What a marker is shown of a student's work for one question."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from autograder.course.model import Files, Role
from autograder.gradebook.book import Gradebook
from autograder.gradebook.model import Attempt
from autograder.intake.model import Cell, Work
from autograder.reports.render import MarkdownDocument, render_cell, render_outputs
from autograder.reports.render.images import TYPES
from autograder.web.store.marking import Answer

MAX_CELLS = 200
MAX_FIGURES = 4


@dataclass
class AnswerExcerpt:
    cells: list[Markup]
    elsewhere: list[Markup]  # for a blank answer: what the student wrote in other places, which may be meant for it
    figures: Markup  # the last that the notebook drew before the answer, which the answer may well discuss
    has_code: bool
    lacks_outputs: bool  # the answer's own code, or else the whole notebook, was saved without outputs


def excerpt(work: Work, question: str, given_files: Files) -> AnswerExcerpt:
    cells = [cell for notebook in work.notebooks for cell in notebook.cells]
    document = MarkdownDocument((cell.source for cell in cells if cell.kind == "markdown"), given_files | work.files)
    own = [cell for cell in cells if cell.question == question and cell.role in (Role.ANSWER, Role.ADDED)][:MAX_CELLS]
    figures: list[dict[str, object]] = []
    for cell in cells:
        if cell.question == question:
            break
        figures = [] if cell.role is Role.ANSWER and cell.kind != "code" else _figures(cell) or figures
    code = [cell for cell in cells if cell.is_run]
    return AnswerExcerpt(
        [render_cell(cell, document) for cell in own if not cell.is_gathered],
        [render_cell(cell, document) for cell in own if cell.is_gathered],
        render_outputs(figures[:MAX_FIGURES], document),
        has_code=bool(code),
        lacks_outputs=any(cell.kind == "code" and not cell.outputs for cell in own)
        or not any(cell.outputs for cell in code),
    )


def _figures(cell: Cell) -> list[dict[str, object]]:
    shown = [output for output in cell.outputs if isinstance(output, dict) and isinstance(output.get("data"), dict)]
    return [output for output in shown if any(kind in output["data"] for kind in TYPES)]


def answer_texts(book: Gradebook, answers: Sequence[Answer]) -> dict[str, str]:
    """Each student's answer as plain text, for lists and searches."""
    graded = [answer for answer in answers if answer.attempt.result and not answer.is_blank]
    results = book.runs.results(answer.attempt.result or 0 for answer in graded)
    return {
        answer.student: question.answer
        for answer, result in zip(graded, results, strict=True)
        for question in result.questions
        if question.name == answer.grade.name
    }


def marked_attempt(book: Gradebook, name: str, answer: Answer) -> Attempt | None:
    """The earlier attempt whose answer was marked, if the answer has changed since."""
    grade = answer.grade
    if grade.mark is None or not grade.waits or grade.mark.value.answer in (None, grade.answer_digest):
        return None
    marked = (grade.name, grade.mark.value.answer)
    for attempt in reversed(book.records(name, [answer.student])[answer.student].attempts):
        scored = (row for _, scores in book.runs.scores_over_time(attempt.id) for row in scores.questions)
        if attempt.id != answer.attempt.id and any((row[0], row[3]) == marked for row in scored):
            return attempt
    return None
