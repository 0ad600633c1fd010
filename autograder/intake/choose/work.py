"""From a submission's files to the work to grade: which file answers each template, and what lies beside it."""

from __future__ import annotations

from collections.abc import Iterable
from hashlib import sha1

from autograder.course.model import Assignment, Files
from autograder.errors import UnclearSubmission
from autograder.intake.choose.beside import files_beside
from autograder.intake.choose.neighbours import better_fit
from autograder.intake.choose.reading import CLEARLY, Document, Reading, is_named_after, looks_like_notebook, untouched
from autograder.intake.files import limits
from autograder.intake.files.archives import expand, is_zip
from autograder.intake.model import Work
from autograder.intake.repair.layout import TemplateIndex, layout_of
from autograder.pysource import lexical

_PRINTED = (".pdf", ".html", ".htm", ".docx")
_MAX_REPAIRS = 100


def read_work(assignment: Assignment, files: Files) -> Work:
    """Match a submission to the assignment's templates. Raises `UnclearSubmission` where there is no safe reading."""
    manual = frozenset(question.name for question in assignment.questions if question.manual)
    layouts = [layout_of(template, manual) for template in assignment.templates]
    supplied = (assignment.files.keys() | assignment.visible_tests.keys()) - {layout.name for layout in layouts}
    files = {path: data for path, data in files.items() if not any(map(limits.is_clutter, path.split("/")))}
    files = expand(files, keep_shut=lambda path: _is_among(path, supplied))
    own = {path: data for path, data in sorted(files.items()) if not _is_among(path, supplied)}
    if assignment.withheld:  # such as a PDF of the questions, or a master's twin with the solutions in it
        own = {path: data for path, data in own.items() if sha1(data).digest() not in assignment.withheld}

    notebooks = [path for path, data in own.items() if path.lower().endswith(".ipynb") or looks_like_notebook(data)]
    documents, unreadable = _open(own, notebooks, assignment.files)
    readings = _assign(layouts, documents, assignment.neighbours)
    if scripts := [path for path in own if path.lower().endswith(".py") and path not in notebooks]:
        found, unreadable_scripts = _open(own, scripts, assignment.files)
        unreadable |= unreadable_scripts
        mains = _without_helpers(found, documents, layouts)
        for layout, more in _assign(layouts, mains, assignment.neighbours).items():
            readings[layout] += more
        documents += mains

    repairs: list[str] = []
    chosen = {layout: _choose(layout, found, repairs) for layout, found in readings.items() if found}
    candidates = {reading.document.path for found in readings.values() for reading in found}
    strangers = [document for document in documents if document.path not in candidates]
    _hold_if_unclear(layouts, chosen, own, strangers, unreadable, assignment.neighbours)
    ignored = [path for path in [*(each.path for each in strangers), *unreadable] if path in notebooks]
    repairs += [f"{path} is not a notebook of this assignment and was left out" for path in ignored]

    paths = [reading.document.path for reading in chosen.values()]
    used = {*paths, *notebooks, *(path for layout in layouts for path in _printouts(own, layout))}
    others = {path: data for path, data in files.items() if path not in used}
    work = Work([], files_beside(assignment, others, paths, repairs) if others else {}, repairs)
    for layout in layouts:
        if reading := chosen.get(layout):
            notebook, notes = reading.finish()
            if reading.document.path != layout.name:
                repairs.append(f"{reading.document.path} was read as {layout.name}")
            repairs += [f"{layout.name}: {note}" for note in dict.fromkeys(notes)]
        else:
            notebook = untouched(layout)
            repairs.append(f"{layout.name} was not handed in and counts as unanswered")
        work.notebooks.append(notebook)
    if len(repairs) > _MAX_REPAIRS:
        repairs[_MAX_REPAIRS:] = [f"and {len(repairs) - _MAX_REPAIRS} more repairs"]
    return work


def _is_among(path: str, names: set[str]) -> bool:
    """In whichever folder the student put the assignment."""
    parts = path.split("/")
    return any("/".join(parts[start:]) in names for start in range(len(parts)))


def _open(files: Files, paths: list[str], supplied: Files) -> tuple[list[Document], dict[str, UnclearSubmission]]:
    if len(paths) > limits.MAX_CANDIDATES:
        raise limits.past_limit(f"There are more than the limit of {limits.MAX_CANDIDATES} notebooks or scripts")
    documents, unreadable = [], {}
    for path in paths:
        try:
            documents.append(Document(path, files[path], supplied))
        except UnclearSubmission as error:
            unreadable[path] = error
    return documents, unreadable


def _without_helpers(
    scripts: list[Document], notebooks: list[Document], layouts: list[TemplateIndex]
) -> list[Document]:
    """A script that is imported is a helper, unless it has the assignment's name and no notebook imports it."""
    by_notebooks = lexical.imported_modules("\n".join(notebook.code for notebook in notebooks))
    by_scripts = {name for s in scripts for name in lexical.imported_modules(s.code) if f"{name}.py" != s.name}

    def is_helper(script: Document) -> bool:
        names = set(script.path[: -len(".py")].split("/")[-2:])  # its package's too
        is_named = any(is_named_after(script.name, layout) for layout in layouts)
        return bool(names & by_notebooks or (names & by_scripts and not is_named))

    return [script for script in scripts if not is_helper(script)]


def _assign(
    layouts: list[TemplateIndex], documents: list[Document], neighbours: dict[str, str]
) -> dict[TemplateIndex, list[Reading]]:
    """Each document goes to the template of its name if it is clearly that, else to the one that it is most like."""
    readings: dict[TemplateIndex, list[Reading]] = {layout: [] for layout in layouts}
    for document in documents:
        found = [Reading(layout, document) for layout in layouts if layout.name == document.name]
        if not found or (len(layouts) > 1 and found[0].resemblance < 1):
            found += [Reading(layout, document) for layout in layouts if layout.name != document.name]
        found = [each for each in found if each.resemblance and not better_fit(document, each.layout, neighbours)]
        if found and not document.is_plain:  # a plain script may answer several
            found = [max(found, key=lambda r: (r.resemblance, is_named_after(document.name, r.layout)))]
        for reading in found:
            readings[reading.layout].append(reading)
    return readings


def _choose(layout: TemplateIndex, readings: list[Reading], repairs: list[str]) -> Reading:
    """The one that makes every other needless."""
    readings = sorted(readings, key=lambda r: (-_rank(r), r.document.name != layout.name, len(r.document.path)))
    for best in readings:
        others = [other for other in readings if other is not best]
        if all(_supersedes(best, other) for other in others):
            repairs += [f"{other.document.path} was passed over for {best.document.path}" for other in others]
            return best
    raise UnclearSubmission(
        f"{_listed(reading.document.path for reading in readings)} are different versions of {layout.name}.",
        "Keep the one to grade and remove the rest.",
        student="Hand in only the one that should be graded.",
    )


def _rank(reading: Reading) -> int:
    """The notebook itself, then a script of its name, then checkpoints and scratch files."""
    document = reading.document
    if document.is_script:
        return int(is_named_after(document.name, reading.layout))
    return 2 * (reading.resemblance >= CLEARLY and "-checkpoint." not in document.name)


def _supersedes(best: Reading, other: Reading) -> bool:
    """Of equals, `best` must hold all that `other` does. Otherwise it need only answer the same questions."""
    if _rank(best) > _rank(other):
        # A plain script's written answers are only a guess from its comments.
        answered = {slot for slot in other.answers if slot and not (slot.is_manual and other.document.is_plain)}
        return answered <= best.answers.keys() and bool(best.answers or not other.answers)
    same_answers = all(texts == best.answers.get(slot) for slot, texts in other.answers.items() if slot)
    return same_answers and set(other.answers.get(None, ())) <= set(best.answers.get(None, ()))


def _hold_if_unclear(
    layouts: list[TemplateIndex],
    chosen: dict[TemplateIndex, Reading],
    files: Files,
    strangers: list[Document],
    unreadable: dict[str, UnclearSubmission],
    neighbours: dict[str, str],
) -> None:
    """A template counts as unanswered only if no other file could have been meant for it."""
    if len(files) == len(chosen) == len(layouts):
        return
    for layout in layouts:
        is_answered = layout in chosen and chosen[layout].answers
        for path, error in unreadable.items():
            if not is_answered or (is_named_after(path, layout) and not path.lower().endswith(".py")):
                raise error
        if is_answered:
            continue
        for stranger in strangers:
            if not chosen or is_named_after(stranger.path, layout):
                other = better_fit(stranger, layout, neighbours)
                cause = f"is from another assignment, {other}" if other else "is empty or for another assignment"
                raise UnclearSubmission(
                    f"{stranger.path} does not have the questions of {layout.name}: it {cause}.",
                    f"Ask for the right file, or copy its answers into the released {layout.name}.",
                    student=f"Hand in your copy of {layout.name}, with your answers in it.",
                )
        if found := _printouts(files, layout) if chosen else [path for path in files if not is_zip(path)]:
            pdf = "a PDF, " if all(path.lower().endswith(".pdf") for path in found) else ""
            raise UnclearSubmission(
                f"There is only {pdf}{_listed(found)}, and no notebook or .py file with answers to {layout.name}.",
                "Ask for the notebook.",
                student="Save your notebook and hand that in.",
            )
        if not chosen:
            raise UnclearSubmission(
                f"The submission is empty: it has no {layout.name}.",
                "Ask for the notebook.",
                student="Save your notebook and hand that in.",
            )


def _printouts(files: Files, layout: TemplateIndex) -> list[str]:
    return [path for path in files if path.lower().endswith(_PRINTED) and is_named_after(path, layout)]


def _listed(paths: Iterable[str]) -> str:
    names = list(paths)
    if len(names) > 5:
        names[4:] = [f"{len(names) - 4} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
