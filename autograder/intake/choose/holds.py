"""When a submission that lacks answers is held, rather than given a zero for them."""

from __future__ import annotations

from autograder.course.model import Assignment, Files
from autograder.errors import NothingToGrade, UnclearSubmission
from autograder.intake.choose.neighbours import better_fit
from autograder.intake.choose.reading import Document, Reading, is_named_after
from autograder.intake.files import timestamps
from autograder.intake.files.limits import listed
from autograder.intake.files.names import PICTURES, PRINTOUTS, file_name, is_archive
from autograder.intake.repair.index import TemplateIndex

# Files that come with a release or a repository, and are nobody's answer.
_BOILERPLATE = ("readme", "license", "assignment.toml", "requirements.txt", "environment.yml", timestamps.FILE_NAME)
_ASK_FOR_THE_NOTEBOOK = {
    "way_on": "Ask for the notebook.",
    "browser": "Ask for the notebook, and use “Upload their file”.",
    "student": "Save your notebook, and hand in the .ipynb file itself.",
}


def hold_if_unclear(
    assignment: Assignment,
    readings: dict[TemplateIndex, list[Reading]],
    chosen: dict[TemplateIndex, Reading],
    files: Files,
    strangers: list[Document],
    unreadable: dict[str, UnclearSubmission],
    has_modules: bool,
) -> None:
    """Raise unless each template is answered, or none of the student's own `files` could have been meant for it.

    `has_modules` says that they wrote or edited a module, which may hold their answers.
    """
    if len(files) == len(chosen) == len(readings):
        return
    candidates = {reading.document.path for found in readings.values() for reading in found}
    has_work = has_modules or any(reading.answers for reading in chosen.values())
    spare = [path for path in files if not (path in candidates or is_archive(path) or is_boilerplate(path))]
    for index in readings:
        is_answered = index in chosen and chosen[index].answers
        for path, error in unreadable.items():
            if not is_answered or (is_named_after(path, index) and not path.lower().endswith(".py")):
                raise error
        if is_answered:
            continue
        for stranger in strangers:
            if not chosen or not has_work or is_named_after(stranger.path, index):
                may_hold_work = has_work or any(each.is_script for each in strangers)
                raise _wrong_file(assignment, index, stranger, may_hold_work)
        found = printouts(files, index) if chosen and has_work else spare
        kind = NothingToGrade if not has_work and all(map(cannot_hold_code, found)) else UnclearSubmission
        if found:
            pdf = "a PDF, " if all(path.lower().endswith(".pdf") for path in found) else ""
            cause = f"There is only {pdf}{listed(found)}, and no notebook or .py file with answers to {index.name}."
            raise kind(cause, **_ASK_FOR_THE_NOTEBOOK)
        if not chosen:
            raise kind(f"The submission is empty: it has no {index.name}.", **_ASK_FOR_THE_NOTEBOOK)


def printouts(files: Files, index: TemplateIndex) -> list[str]:
    """The PDFs, web pages and documents that are named after the template."""
    return [path for path in files if path.lower().endswith(PRINTOUTS) and is_named_after(path, index)]


def _wrong_file(
    assignment: Assignment, index: TemplateIndex, stranger: Document, may_hold_work: bool
) -> UnclearSubmission:
    other = better_fit(stranger, index, assignment.neighbours)
    cause = f"is from another assignment, {other}" if other else "is empty or for another assignment"
    return (UnclearSubmission if may_hold_work else NothingToGrade)(
        f"{stranger.path} does not have the questions of {index.name}: it {cause}.",
        f"Ask for the right file, or copy its answers into the released {index.name}.",
        browser="Ask for the right file, and use “Upload their file”.",
        student=f"Hand in your copy of {index.name}, with your answers in it.",
    )


def is_boilerplate(path: str) -> bool:
    return any(part.startswith(".") for part in path.split("/")) or file_name(path).lower().startswith(_BOILERPLATE)


def cannot_hold_code(path: str) -> bool:
    return path.lower().endswith((*PRINTOUTS, *PICTURES))
