"""What a bundle's scripts run: `python -m autograder.gradescope.run try|grade ROOT`.

Gradescope shows what is printed here to staff alone.
"""

from __future__ import annotations

import signal
import sys
import traceback
from pathlib import Path

from msgspec.structs import replace

from autograder.course.model import Files
from autograder.errors import AutograderError, Reader, UnclearSubmission, worded_for
from autograder.examiner.messages import decode
from autograder.gradescope import results_file
from autograder.gradescope.contents import CONTENTS_FILE, BundleContents
from autograder.gradescope.results_file import GradescopeResults, not_graded
from autograder.gradescope.trial import require_sound, try_reference
from autograder.grading import machine
from autograder.grading.grader import Grader
from autograder.intake import read_submission, read_work
from autograder.results import Outline, Result, Status, format_points
from autograder.student.preview import run_visible_checks
from autograder.student.replies import Preview

_OUR_FAULT = "The grader failed. That is no fault of your work."
_OUT_OF_TIME = "Grading ran out of time. Look for an endless loop, or for a cell that takes very long."
_CONTAINER_MARGIN = 0.95  # in case the container's size is counted in millions of bytes


class _OutOfTime(BaseException):
    """`run_autograder` has sent SIGTERM. It is no `Exception`, so that nothing in the grader catches it."""


def grade_submission_folder(root: Path) -> None:
    """Write results/results.json. It is written once there is a score, and again with the visible checks."""
    try:
        contents = _contents(root)
        _require_room(contents)
        files = _handed_in(root, contents)
        outline, result = _run_hidden_tests(contents, files)
    except UnclearSubmission as error:
        return _write(root, not_graded(worded_for(Reader.STUDENT, error), detail=str(error), is_our_fault=False))
    except _OutOfTime:
        return _write(root, not_graded(_OUT_OF_TIME))
    except Exception as error:
        traceback.print_exc()
        return _write(root, not_graded(_OUR_FAULT, detail=str(error)))
    if result.problem:  # which may quote a hidden value
        is_fault = any(question.status is Status.GRADER_ERROR for question in result.questions)
        cause = (
            _OUR_FAULT if is_fault else "Your work could not be graded automatically, so a person has to look at it."
        )
        return _write(root, not_graded(cause, detail=result.problem))
    _write(root, results_file.graded(outline, result, Preview(not_run=True)))
    print(*result.incidents, *(line for each in result.questions for line in results_file.staff_lines(each)), sep="\n")
    with Grader(contents.assignment, jobs=1, visible=True) as grader:
        preview = run_visible_checks(grader, files)[0]
    return _write(root, results_file.graded(outline, result, Preview(not_run=True) if preview.unreadable else preview))


def try_the_image(root: Path) -> None:
    """Raises unless the reference is graded here. It is the instructor's code, and a build may allow no sandbox."""
    contents = _contents(root)
    trial = try_reference(contents.assignment, allow_unsealed=contents.allow_unsealed, sandbox=False)
    require_sound(trial, contents.assignment)
    print(f"The trial earned {format_points(trial.result.points)} points, and its processes took {trial.peak_mb} MB.")


def _contents(root: Path) -> BundleContents:
    contents = decode((root / "source" / CONTENTS_FILE).read_bytes(), BundleContents)
    secrets = (root / "source", root / "source" / CONTENTS_FILE, root / "results", root / "submission_metadata.json")
    paths = tuple(str(path.resolve()) for path in secrets if path.exists())
    return replace(contents, assignment=replace(contents.assignment, secret_paths=paths))


def _require_room(contents: BundleContents) -> None:
    """In a smaller container, the kernel would kill code that keeps within its limit, and the student would pay."""
    if (limit := machine.container_memory()) and limit < _CONTAINER_MARGIN * contents.container_mb * 2**20:
        raise AutograderError(
            f"This container has {limit // 2**20} MB of memory, and the assignment needs {contents.container_mb} MB.",
            "Raise it in the assignment's settings on Gradescope, and run the autograder again.",
        )


def _handed_in(root: Path, contents: BundleContents) -> Files:
    """Raises `UnclearSubmission` for files that cannot be graded, in words that the student may read."""
    folder = root / "submission"
    if not (folder.is_dir() and any(folder.iterdir())):
        raise UnclearSubmission("No file was submitted.")
    submission = read_submission("student", [folder])
    if submission.problem:
        raise UnclearSubmission(submission.problem)
    read_work(contents.assignment, submission.files)
    return submission.files


def _run_hidden_tests(contents: BundleContents, files: Files) -> tuple[Outline, Result]:
    if confinement := machine.choose_confinement(sandbox=True):
        print(f"Sandbox: {confinement.describe()}", flush=True)
    with Grader(contents.assignment, jobs=1, allow_unsealed=contents.allow_unsealed) as grader:
        return grader.outline, grader.grade(files)


def _write(root: Path, results: GradescopeResults) -> None:
    """In one step, so that a kill leaves the earlier results whole."""
    draft = root / "results" / "results.json.new"
    draft.write_bytes(results.encode())
    draft.replace(draft.with_suffix(""))


def _time_is_up(*_: object) -> None:
    raise _OutOfTime


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, _time_is_up)
    try:
        {"grade": grade_submission_folder, "try": try_the_image}[sys.argv[1]](Path(sys.argv[2]))
    except AutograderError as error:
        sys.exit(str(error))
