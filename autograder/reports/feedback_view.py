"""What a student may see. The feedback template is given these values and never a result, which holds hidden ones."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from markupsafe import Markup
from msgspec.structs import replace

from autograder.course.model import Files, Role
from autograder.gradebook.model import Item, QuestionGrade
from autograder.intake.model import Notebook, Work
from autograder.reports.render import MarkdownDocument, render_cell
from autograder.results import (
    CheckOutline,
    CheckResult,
    Counterexample,
    Example,
    Failure,
    FailureKind,
    QuestionOutline,
    QuestionResult,
    Status,
)

MAX_CELLS = 2000
LOST = (Status.FAILED, Status.ERROR, Status.TIMEOUT)  # a held check's message is for the instructor alone

_MAX_ANSWER_CELLS = 10
_CASE = re.compile(r" \(case \d+\)$")


@dataclass
class RevealedCase:
    """The hidden values of one failed check. Any of them may be empty."""

    call: str
    expected: str
    actual: str
    traceback: str


@dataclass
class CheckRow:
    """The checks that share a description, which are the cases of one test."""

    description: str
    status: Status
    points: Fraction
    max_points: Fraction
    passed: int
    cases: int
    reasons: list[str]  # why its cases failed, without any hidden value
    revealed: list[RevealedCase]


@dataclass
class QuestionView:
    """One question, as its student sees it."""

    name: str
    status: str
    points: Fraction | None
    max_points: Fraction
    bonus: bool
    comment: str
    overridden: bool
    marks: list[Item]
    checks: list[CheckRow] = field(default_factory=list)
    hint: str = ""
    notes: list[str] = field(default_factory=list)
    examples: list[Counterexample] = field(default_factory=list)
    example_under: str = ""  # an earlier question, which already shows one of this one's examples
    answer: Markup = field(default_factory=Markup)

    @property
    def has_lost(self) -> bool:
        if self.points is None:
            return False
        return self.points < self.max_points or (not self.max_points and self.status != Status.PASSED)

    @property
    def has_remarks(self) -> bool:
        """Whether there is something to read beside the points, so that it must not be folded away."""
        return bool(self.comment or self.notes or self.overridden)


@dataclass
class CellView:
    """One cell of the student's notebook, ready for the page."""

    html: Markup
    is_own: bool  # the student wrote it, or was meant to
    opens: str | None  # the question whose answer starts here


def question_view(
    grade: QuestionGrade,
    outline: QuestionOutline,
    rubric: Mapping[int, Item],
    result: QuestionResult | None,
    checks: Mapping[str, CheckOutline],
    reveal: bool,
) -> QuestionView:
    """Copy out of a grade and a result only what the student may see. With `reveal`, that includes hidden cases."""
    status = "partly" if grade.status is Status.FAILED and grade.points else grade.status.value
    # A mark is kept after the answer has changed, and then it no longer counts.
    mark = grade.mark if grade.status in (Status.PASSED, Status.FAILED) and not grade.override else None
    marks = [rubric[item] for item in mark.value.items] if mark else []
    view = QuestionView(
        grade.name, status, grade.points, grade.max_points, outline.bonus, grade.comment, bool(grade.override), marks
    )
    if result and grade.status is not Status.EXCUSED:
        view.checks = list(check_rows(result.checks, checks, reveal))
        view.hint, view.notes = result.hint, result.notes
    return view


def check_rows(results: list[CheckResult], outlines: Mapping[str, CheckOutline], reveal: bool) -> Iterator[CheckRow]:
    """One row for each test, however many cases it has."""
    alike = defaultdict(list)
    for result in _without_chance_kinds(results):
        if result.id in outlines:
            alike[_CASE.sub("", outlines[result.id].description)].append(result)
    for description, cases in alike.items():
        failures = [case.status for case in cases if case.status is not Status.PASSED]
        yield CheckRow(
            description,
            failures[0] if failures else Status.PASSED,
            sum((case.points for case in cases if case.points), Fraction()),
            sum((outlines[case.id].points for case in cases), Fraction()),
            len(cases) - len(failures),
            len(cases),
            list(dict.fromkeys(reason for case in cases if case.status in LOST for reason in _reasons(case))),
            [shown for case in cases if reveal and case.status in LOST and (shown := _revealed(case))],
        )


def _without_chance_kinds(results: list[CheckResult]) -> list[CheckResult]:
    """A wrong label or count is often off by one by chance, as it shows when another case is plainly wrong."""
    if not any(each.failure and each.failure.kind is FailureKind.VALUE for each in results):
        return results
    return [
        replace(each, failure=replace(each.failure, kind=FailureKind.VALUE))
        if each.failure and each.failure.kind is FailureKind.OFF_BY_ONE
        else each
        for each in results
    ]


def _reasons(check: CheckResult) -> Iterator[str]:
    if check.failure:
        yield check.failure.explanation
    elif check.status is Status.TIMEOUT:
        yield Failure(FailureKind.TOO_SLOW).explanation
    if check.remark:
        yield check.remark


def _revealed(check: CheckResult) -> RevealedCase | None:
    example = check.example or Example("", "")
    texts = example.call, example.expected, example.actual, check.traceback or check.message
    return RevealedCase(*texts) if any(texts) else None


def answer_view(work: Work, question: str) -> Markup:
    """The student's own cells for one question, without outputs or pictures, which the whole notebook has."""
    cells = (cell for notebook in work.notebooks for cell in notebook.cells)
    own = [cell for cell in cells if cell.question == question and cell.edited and cell.source.strip()]
    return Markup().join(render_cell(replace(cell, outputs=[], attachments={})) for cell in own[:_MAX_ANSWER_CELLS])


def has_outputs(work: Work) -> bool:
    return any(cell.outputs for notebook in work.notebooks for cell in notebook.cells)


def notebook_views(work: Work, given_files: Files) -> dict[str, list[CellView]]:
    texts = (cell.source for notebook in work.notebooks for cell in notebook.cells if cell.kind == "markdown")
    document = MarkdownDocument(texts, given_files | work.files)
    opened: set[str | None] = {None}
    return {notebook.name: list(_cell_views(notebook, document, opened)) for notebook in work.notebooks}


def _cell_views(notebook: Notebook, document: MarkdownDocument, opened: set[str | None]) -> Iterator[CellView]:
    cells = [cell for cell in notebook.cells if cell.source.strip()]
    for cell in cells[:MAX_CELLS]:
        html = render_cell(cell, document)
        yield CellView(html, cell.role in (Role.ANSWER, Role.ADDED), None if cell.question in opened else cell.question)
        opened.add(cell.question)
    if len(cells) > MAX_CELLS:
        yield CellView(
            Markup('<p class="note">{:,} more cells left out.</p>').format(len(cells) - MAX_CELLS), False, None
        )
