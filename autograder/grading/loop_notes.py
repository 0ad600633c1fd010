"""Tells a student which loop never ends.

The candidate only points at a loop. Every word of the note comes from the student's own source, so that the candidate
cannot pass on a hidden value in it.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping

from autograder.candidate.loops import LoopClaim
from autograder.course.findings import listed
from autograder.examiner.messages import Outcome, printable
from autograder.intake.model import Work
from autograder.pysource import lexical
from autograder.pysource.loops import condition_names, condition_values, loops_in, names_left_alone
from autograder.pysource.statements import cell_filename
from autograder.results import QuestionResult, Status

_MAX_SOURCE = 200_000  # characters
_MAX_NAMES = 6
_WRITES_A_MODULE = re.compile(r"\s*%%(?:write)?file +([\w/]+\.py) *\n")


def add_loop_notes(
    questions: Iterable[QuestionResult], work: Work, outcomes: Mapping[str, Outcome], in_cells: list[LoopClaim]
) -> None:
    """Each question gets one at most: for a loop that stopped one of its checks, or else a statement of its answer."""
    for question in questions:
        late = (outcomes.get(check.id) for check in question.checks if check.status is Status.TIMEOUT)
        claims = [outcome.loop for outcome in late if outcome and outcome.loop]
        if in_cells and question.status is not Status.PASSED:
            claims += [claim for claim in in_cells if _may_have_cost(claim, work, question)]
        if claims and (note := loop_note(claims[0], work)):
            question.notes.append(note)


def show_loop_notes(work: Work, claims: Iterable[LoopClaim]) -> None:
    """Among the outputs of a notebook that was run, say why each loop was stopped, in place of the interrupt."""
    cells = [cell for notebook in work.notebooks for cell in notebook.cells]
    interrupts = (output for cell in cells for output in cell.outputs if output.get("ename") == "KeyboardInterrupt")
    notes = [loop_note(claim, work) for claim in claims]
    if len(found := list(interrupts)) == len(notes):  # or it cannot be told which is which
        for output, note in zip(found, notes, strict=True):
            output.update(traceback=[note] if note else output.get("traceback"))


def _may_have_cost(claim: LoopClaim, work: Work, question: QuestionResult) -> bool:
    """A loop in a cell costs the answer that stands there. One in a module stops its import, and so may cost any."""
    return not claim.filename.startswith("<cell") or _find(claim, work)[0].strip() in question.answer


def loop_note(claim: LoopClaim, work: Work) -> str:
    """Empty if the work has no such loop."""
    return describe_loop(claim, *_find(claim, work))


def describe_loop(claim: LoopClaim, source: str, place: str = "") -> str:
    """`place` names the cell or file that has this source."""
    loops = loops_in(source) if len(source) < _MAX_SOURCE else []
    if not (loop := next((each for each in loops if each.lineno == claim.line), None)):
        return ""
    if isinstance(loop, ast.For):
        header = f"for {ast.unparse(loop.target)} in {ast.unparse(loop.iter)}"
        why = "it keeps adding to the list that it goes over"
    else:
        header = f"while {ast.unparse(loop.test)}"
        why = _why(condition_values(loop) if claim.is_steady else names_left_alone(loop), loop)
    where = f"line {claim.line} of {place}" if place else f"line {claim.line}"
    verdict = "never ends" if claim.is_proved else "has no way out"
    return printable(f"The loop `{printable(header, 120)}` on {where} {verdict}: {why}.")


def _why(unchanged: list[str], loop: ast.While) -> str:
    names = [f"`{printable(name, 40)}`" for name in unchanged[:_MAX_NAMES]]
    if not names:
        return (
            "its condition never becomes false" if condition_names(loop) else "it never reaches a `break` or `return`"
        )
    stays = f"{listed(names)} never change{'s' * (len(names) == 1)} from one turn to the next"
    return stays if unchanged == condition_values(loop) else f"{stays}, and its condition never becomes false"


def _find(claim: LoopClaim, work: Work) -> tuple[str, str]:
    """The source that the claim names, and its place."""
    return next(_sources_named(claim.filename.replace("\\", "/"), work), ("", ""))


def _sources_named(filename: str, work: Work) -> Iterator[tuple[str, str]]:
    for notebook in work.notebooks:
        for position, cell in enumerate(notebook.cells):
            if cell_filename(cell.source) == filename:
                yield cell.source, "its cell" if notebook.is_script else f"cell {position + 1}"
            elif (written := _WRITES_A_MODULE.match(cell.source)) and f"/{filename}".endswith(f"/{written[1]}"):
                yield cell.source[written.end() :], written[1]
    for name in sorted(work.files, key=len, reverse=True):
        if f"/{filename}".endswith(f"/{name}"):
            yield lexical.python_text(work.files[name]), name
