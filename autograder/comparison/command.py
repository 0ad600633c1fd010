"""`compare`: grades the same students with both programs, and lists each score that differs, with its cause."""

from __future__ import annotations

import hashlib
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

import msgspec
from msgspec import Struct

from autograder.comparison.original import OriginalGrader, Score
from autograder.course import kind_of
from autograder.course.model import Assignment, Files
from autograder.errors import AutograderError, WrongCall
from autograder.examiner.messages import encode
from autograder.grading.grader import Grader
from autograder.intake import find_submissions
from autograder.results import Outline, QuestionResult, Result, Status
from autograder.sandbox.folder import write_files

_KEPT = "scores.json"


class Difference(Struct):
    """One score on which the two programs disagree. Points are None where there is no score yet."""

    student: str
    question: str
    theirs: float | None
    ours: float | None
    status: Status
    message: str
    cause: str  # empty where no listed departure explains it


class ScoreComparison(Struct):
    """How one assignment came out."""

    assignment: str
    other: str  # the other program's name
    scores: int
    differences: list[Difference]
    left_out: list[str]  # the students to whom the other program gave no result at all
    checks: int  # without those that the reference fails
    unsealed: dict[str, str]  # why, by check; these ran beside the student's code
    their_seconds: float
    our_seconds: float

    @property
    def is_explained(self) -> bool:
        return all(difference.cause for difference in self.differences)


class _TheirRun(Struct):
    inputs: str  # a digest of the assignment and the submissions
    seconds: float
    scores: list[Score]


def compare(
    name: str,
    submissions: str | Path | None = None,
    *,
    course: str | Path = ".",
    work: str | Path | None = None,
    python: str | Path | None = None,
    jobs: int = 1,
) -> ScoreComparison:
    """Grade an nbgrader or Otter assignment with both programs. Nothing in the course changes.

    Without a folder of `submissions`, the students are synthetic. The other program has no sandbox, so give it only
    work that you would give it anyway. `python` is the interpreter that has it, by default this one. In `work` its
    scores are kept, and reused while the assignment and the submissions stay the same.
    """
    course = Path(course).resolve()
    kind = kind_of(course, name)
    assignment = kind.load(name)
    if not kind.original_grader:
        raise WrongCall(f"{name} is in autograder's own format. Only nbgrader and Otter assignments can be compared.")
    interpreter = shutil.which(python or sys.executable)
    if interpreter is None:
        raise WrongCall(f"{python} is not a program. Give --python the path of an interpreter.")
    handed_in = None if submissions is None else _read_submissions(Path(submissions), assignment.name)
    with _folder(work, f"{assignment.name}-{'synthetic' if handed_in is None else 'real'}") as folder:
        other = resolve_name(kind.original_grader)(course, name, assignment, folder, Path(interpreter).absolute())
        theirs = _their_run(other, handed_in)
        started = time.perf_counter()
        students = _read_submissions(folder / "submitted", assignment.name)
        with Grader(assignment, jobs=jobs, allow_unsealed=True, secrets=[course, folder]) as grader:
            results = dict(grader.map(lambda student: grader.grade(students[student]), students))
            outline = grader.outline
        seconds = time.perf_counter() - started
        tested = {question.name for question in outline.questions if not question.manual}
        scored = {each.student for each in theirs.scores if each.points is not None or not tested}
        scores = [each for each in theirs.scores if each.student in scored]
        differences = list(_differences(other, scores, results, outline))
    checks = [check for question in outline.questions for check in question.checks if not check.broken]
    unsealed = {check.id: _short(check.unsealable) for check in checks if check.unsealable}
    return ScoreComparison(
        assignment=assignment.name,
        other=other.title,
        scores=len(scores),
        differences=differences,
        left_out=sorted(students.keys() - scored),
        checks=len(checks),
        unsealed=unsealed,
        their_seconds=theirs.seconds,
        our_seconds=seconds,
    )


def _read_submissions(folder: Path, name: str) -> dict[str, Files]:
    if not folder.is_dir():
        raise WrongCall(
            f"{folder} is not a folder. Name the folder that holds the submissions; unzip a download first."
        )
    if found := {each.student: each.files for each in find_submissions(folder, name) if each.files}:
        return found
    raise AutograderError(f"{folder} holds no submissions to {name}.", "Leave it out to compare synthetic students.")


@contextmanager
def _folder(work: str | Path | None, name: str) -> Iterator[Path]:
    if work is None:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, name)).mkdir()
            yield folder
        return
    folder = Path(work, name).resolve()
    if folder.exists() and any(folder.iterdir()) and not (folder / _KEPT).exists():
        raise WrongCall(f"{folder} holds files that `compare` did not write. Give --work another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    yield folder


def _their_run(other: OriginalGrader, handed_in: dict[str, Files] | None) -> _TheirRun:
    """The other program's scores, from the work folder if they are for these very inputs."""
    inputs, kept = _digest(other.assignment, handed_in, other.python), other.work / _KEPT
    if kept.exists() and inputs.encode() in kept.read_bytes():
        return msgspec.json.decode(kept.read_bytes(), type=_TheirRun)
    other.require_installed()
    shutil.rmtree(other.work)
    write_files(other.work, {_KEPT: b""})  # which marks the folder as ours
    other.release()
    if handed_in is None:
        other.write_synthetic_students()
    for student, files in (handed_in or {}).items():
        write_files(other.folder_of(student), files)
    started = time.perf_counter()
    scores = other.grade(sorted(path.name for path in (other.work / "submitted").iterdir()))
    run = _TheirRun(inputs, time.perf_counter() - started, scores)
    kept.write_bytes(msgspec.json.encode(run))
    return run


def _digest(assignment: Assignment, handed_in: dict[str, Files] | None, python: Path) -> str:
    texts = [cell.full_source for template in assignment.templates for cell in template.cells if cell.kind == "code"]
    tests = [(case.code, case.points) for case in assignment.cases], [each.points for each in assignment.questions]
    parts = texts, tests, assignment.files, assignment.hidden_tests, assignment.reseeding, assignment.pass_share
    return hashlib.sha256(encode([parts, handed_in, str(python)])).hexdigest()


def _differences(
    other: OriginalGrader, scores: list[Score], results: dict[str, Result], outline: Outline
) -> Iterator[Difference]:
    broken = {question.name for question in outline.questions if any(check.broken for check in question.checks)}
    for score in scores:
        result = results[score.student]
        missing = QuestionResult(score.question, Status.UNANSWERED, None)
        ours = next((each for each in result.questions if each.name == score.question), missing)
        if score.points is None or ours.points is None:  # only two answers that both await a marker agree here
            if score.points is None and ours.status is Status.UNMARKED:
                continue
        elif abs(score.points - ours.points) < 1e-4:
            continue
        if ours.status is not Status.HELD:
            cause = other.explain(score, ours, result)
        elif ours.name in broken:
            cause = "a test that the instructor's own solution fails is held"
        else:
            why = next((check.cause for check in ours.checks if check.cause), "the submission is unclear")
            cause = f"it is held for the instructor: {why}"
        message = _short(" ".join([result.problem, *(check.message for check in ours.checks)]))
        points = None if ours.points is None else float(ours.points)
        yield Difference(score.student, score.question, score.points, points, ours.status, message, cause)


def _short(text: str) -> str:
    return " ".join(text.split())[:200]
