"""From a submission's files to the work to grade: which file answers each template, and what lies beside it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha1

from autograder.course.model import Assignment, Files
from autograder.errors import NothingToGrade, UnclearSubmission, WrongCall
from autograder.intake.choose.beside import files_beside
from autograder.intake.choose.holds import hold_if_unclear, printouts
from autograder.intake.choose.neighbours import better_fit
from autograder.intake.choose.program import read_program
from autograder.intake.choose.reading import CLEARLY, Document, Reading, is_named_after, untouched
from autograder.intake.choose.renamed import is_edited_starter, with_original_names, without_impossible_names
from autograder.intake.files import limits
from autograder.intake.files.archives import expand
from autograder.intake.files.checkpoints import checkpoint_of
from autograder.intake.files.names import earlier_names, file_name, is_archive, is_notebook
from autograder.intake.model import Fate, Work
from autograder.intake.repair.corrections import with_corrected_starters
from autograder.intake.repair.doubts import about_answer
from autograder.intake.repair.index import TemplateIndex, index_of
from autograder.pysource import lexical

_MAX_REPAIRS = 100


@dataclass
class _Survey:
    """A submission's files, sorted by what they could be."""

    files: Files  # with what their archives hold, and without clutter
    own: Files  # those that are not the assignment's
    notebooks: list[str]
    readings: dict[TemplateIndex, list[Reading]]  # for each template, the files that could answer it
    strangers: list[Document]  # notebooks and scripts that fit no template
    unreadable: dict[str, UnclearSubmission]
    helpers: list[str]  # scripts that other code imports


def read_work(assignment: Assignment, files: Files) -> Work:
    """Match a submission to the assignment's templates. Raises `UnclearSubmission` where there is no safe reading."""
    try:
        work = _read(assignment, files)
    except NothingToGrade:
        _hold_if_a_checkpoint_has_work(assignment, files)
        raise
    if work.is_blank:
        _hold_if_a_checkpoint_has_work(assignment, files)
    return work


def needed_checkpoints(assignment: Assignment, files: Files, checkpoints: Files) -> Files:
    """Those of a student's checkpoints that have answers, if their `files` have none."""
    checkpoints = {path: data for path, data in checkpoints.items() if data != files.get(checkpoint_of(path) or "")}
    if not checkpoints or _has_answers(assignment, files) is not False:
        return {}
    tried = sorted(checkpoints)[: limits.MAX_CANDIDATES]
    return {
        path: checkpoints[path]
        for path in tried
        if _has_answers(assignment, _with_checkpoint(assignment, files, path, checkpoints[path]))
    }


def _has_answers(assignment: Assignment, files: Files) -> bool | None:
    """None where that is unclear."""
    try:
        return not _read(assignment, files).is_blank
    except UnclearSubmission as error:
        return False if isinstance(error, NothingToGrade) else None


def _checkpoints(files: Files) -> Files:
    """Those among the files, and in their archives."""
    with suppress(UnclearSubmission):
        files = expand(files, checkpoints=True)
    return {path: data for path, data in files.items() if checkpoint_of(path)}


def _with_checkpoint(assignment: Assignment, files: Files, path: str, data: bytes) -> Files:
    """The submission with the checkpoint at `path` in the place of the file that it was made from."""
    given = assignment.files.keys() | assignment.visible_tests.keys()
    files = expand(files, keep_shut=lambda each: _is_among(each, given))
    kept = {each: content for each, content in files.items() if not is_archive(each) or _is_among(each, given)}
    return kept | {checkpoint_of(path) or path: data}


def _hold_if_a_checkpoint_has_work(assignment: Assignment, files: Files) -> None:
    """A checkpoint may be an old draft, so it is not graded unasked."""
    if found := needed_checkpoints(assignment, files, _checkpoints(files)):
        raise UnclearSubmission(
            f"The only answers are in {limits.listed(found)}, which Jupyter saved as a checkpoint.",
            "Pick that file with `autograder review`, or ask for the notebook.",
            browser="Press “Grade this file” beside it, or ask for the notebook.",
            student="Open your notebook, check that it has your answers, save it, and hand it in again.",
        )


def _read(assignment: Assignment, files: Files) -> Work:
    if not assignment.templates:
        return read_program(assignment, files)
    survey = _survey(assignment, files)
    indexes, repairs = list(survey.readings), list[str]()
    chosen = {index: _choose(index, found, repairs) for index, found in survey.readings.items() if found}
    paths = [reading.document.path for reading in chosen.values()]
    printed = [path for index in indexes for path in printouts(survey.own, index)]
    used = {*paths, *survey.notebooks, *printed}
    others = {path: data for path, data in survey.files.items() if path not in used}
    beside = _lay_beside(assignment, others, list(chosen.values()), repairs) if others else {}
    starters = (name for name in assignment.editable if name in beside)
    has_modules = bool(survey.helpers) or any(is_edited_starter(assignment, n, beside[n]) for n in starters)
    has_file = any(
        not n.endswith(".py") and beside[n] != assignment.files.get(n) for n in assignment.editable if n in beside
    )
    has_modules |= has_file
    if chosen or survey.strangers or survey.unreadable or not has_file:  # a file that is asked for may be all there is
        hold_if_unclear(
            assignment, survey.readings, chosen, survey.own, survey.strangers, survey.unreadable, has_modules
        )
    ignored = [*(stranger.path for stranger in survey.strangers), *survey.unreadable]
    repairs += [f"{p} is not a notebook of this assignment and was left out" for p in ignored if p in survey.notebooks]

    work = Work([], beside, repairs, is_blank=not has_modules and not any(each.answers for each in chosen.values()))
    for index in indexes:
        if reading := chosen.get(index):
            notebook, notes = reading.finish()
            if reading.document.path != index.name:
                repairs.append(f"{reading.document.path} was read as {index.name}")
            repairs += [f"{index.name}: {note}" for note in dict.fromkeys(notes)]
        else:
            notebook = untouched(index)
            repairs.append(f"{index.name} was not handed in and counts as unanswered")
        work.notebooks.append(notebook)
    work.fates = dict.fromkeys(files, Fate.CLUTTER) | _fates(assignment, survey.files, paths, printed, work)
    _allow_for_corrections(assignment, work, chosen)
    if len(repairs) > _MAX_REPAIRS:
        repairs[_MAX_REPAIRS:] = [f"and {len(repairs) - _MAX_REPAIRS} more repairs"]
    return work


def keep_only(assignment: Assignment, files: Files, path: str) -> Files:
    """The submission without the rivals of the file at `path`, so that `read_work` takes that one.

    Helpers and data stay. Archives are replaced by their files, so `path` can be one such as `a.zip/ps1.ipynb`.
    """
    if checkpoint_of(path) and (data := _checkpoints(files).get(path)) is not None:
        return _with_checkpoint(assignment, files, path, data)
    survey = _survey(assignment, files)
    if path not in survey.files:
        raise WrongCall(f"The submission has no file {path}. It has: {', '.join(survey.files) or 'none'}.")
    rivals: set[str] = set()
    for readings in survey.readings.values():
        if path in (candidates := [reading.document.path for reading in readings]):
            rivals.update(candidates, set(survey.unreadable) & set(survey.notebooks))
    if not rivals:
        names = {each: {file_name(each), *earlier_names(file_name(each))} for each in survey.files}
        rivals = {each for each in survey.files if names[each] & names[path]}
    opened = {each for each in survey.own if is_archive(each)}
    return {each: data for each, data in survey.files.items() if each == path or each not in rivals | opened}


def other_assignment(assignment: Assignment, files: Files) -> str | None:
    """The name of another of the course's assignments, if the submission is for that one and not for this."""
    try:
        survey = _survey(assignment, files)
    except UnclearSubmission:
        return None
    # One assignment can be so like another that only the names of their notebooks tell them apart.
    ours = {index.name for index in survey.readings}
    theirs = {file_name(path): path for path in assignment.neighbours if file_name(path) not in ours}

    def named_as(path: str) -> str | None:
        return next(filter(None, map(theirs.get, [file_name(path), *earlier_names(file_name(path))])), None)

    if fitting := [reading.document.path for readings in survey.readings.values() for reading in readings]:
        found = [named_as(path) for path in fitting] if all(map(named_as, fitting)) else []
    else:
        pairs = ((stranger, index) for stranger in survey.strangers for index in survey.readings)
        found = [better_fit(each, index, assignment.neighbours) or named_as(each.path) for each, index in pairs]
    return next((path.partition("/")[0] for path in found if path), None)


def _survey(assignment: Assignment, files: Files) -> _Survey:
    """Open the archives, and find which notebooks and scripts could answer which template."""
    manual = frozenset(question.name for question in assignment.questions if question.manual)
    indexes = [index_of(template, manual) for template in assignment.templates]
    supplied = (assignment.files.keys() | assignment.visible_tests.keys()) - {index.name for index in indexes}
    files = {path: data for path, data in files.items() if not any(map(limits.is_clutter, path.split("/")))}
    files = expand(files, keep_shut=lambda path: _is_among(path, supplied))
    own = {path: data for path, data in sorted(files.items()) if not _is_among(path, supplied)}
    if assignment.withheld:  # such as a PDF of the questions, or a master's twin with the solutions in it
        own = {path: data for path, data in own.items() if sha1(data).digest() not in assignment.withheld}
    if starters := {file_name(path) for path in assignment.editable}:
        own = {path: data for path, data in own.items() if starters.isdisjoint(earlier_names(file_name(path)))}

    notebooks = [path for path, data in own.items() if is_notebook(path, data)]
    documents, unreadable = _open(own, notebooks, assignment.files)
    readings = _assign(indexes, documents, assignment.neighbours)
    helpers = []
    if scripts := [path for path in own if path.lower().endswith(".py") and path not in notebooks]:
        found, unreadable_scripts = _open(own, scripts, assignment.files)
        unreadable |= unreadable_scripts
        mains = _without_helpers(found, documents, indexes)
        helpers = [script.path for script in found if script not in mains]
        for index, more in _assign(indexes, mains, assignment.neighbours).items():
            readings[index] += more
        documents += mains
    candidates = {reading.document.path for found_for_one in readings.values() for reading in found_for_one}
    strangers = [document for document in documents if document.path not in candidates]
    return _Survey(files, own, notebooks, readings, strangers, unreadable, helpers)


def _lay_beside(assignment: Assignment, others: Files, chosen: list[Reading], repairs: list[str]) -> Files:
    """The student's `others` files, under the paths by which their code will look for them."""
    paths = [reading.document.path for reading in chosen]
    paths = (
        paths
        or [path.removesuffix(name) for name in assignment.editable for path in others if path.endswith(f"/{name}")][:1]
    )
    root = paths[0].removesuffix(file_name(paths[0])) if paths else ""
    supplied = (cell.source for template in assignment.templates for cell in template.cells if cell.kind == "code")
    code = "\n".join([*supplied, *(reading.document.code for reading in chosen)])
    others = with_original_names(assignment, others, root, code, repairs)
    return without_impossible_names(files_beside(assignment, others, paths, repairs), repairs)


def _allow_for_corrections(assignment: Assignment, work: Work, chosen: dict[TemplateIndex, Reading]) -> None:
    """Correct the starter files, and note the other ways to read work that may be from an earlier release."""
    notebooks, files = list(work.notebooks), dict(work.files)
    work.files = with_corrected_starters(assignment, files, work.repairs)
    for index, reading in chosen.items():
        if index.earlier and reading.may_have_corrections:
            position = [notebook.name for notebook in notebooks].index(index.name)
            notebooks[position] = Reading(index, reading.document, as_written=True).finish()[0]
        if assignment.has_unknown_releases:
            work.doubts += reading.doubts()
    for name in sorted(files.keys() & assignment.editable) if assignment.has_unknown_releases else ():
        texts = (
            lexical.python_text(each.get(name, b"")) for each in (assignment.files, assignment.reference, work.files)
        )
        work.doubts += filter(None, [about_answer(name, name, *texts)])
    if (notebooks, files) != (work.notebooks, work.files):
        work.uncorrected = Work(notebooks, files)


def _fates(assignment: Assignment, files: Files, graded: list[str], printed: list[str], work: Work) -> dict[str, Fate]:
    """What became of each file. One that was left out without a word gets a line among the repairs."""
    fates = dict.fromkeys(graded, Fate.GRADED)
    if len(files) == len(fates):
        return fates
    beside, explained = set(work.files.values()), "\n".join(work.repairs)
    known = {*(files[path] for path in graded), *assignment.files.values(), *assignment.visible_tests.values()}
    for path, data in files.items():
        if path in fates:
            continue
        if data in beside:
            fates[path] = Fate.BESIDE
        elif data in known:
            fates[path] = Fate.DUPLICATE
        elif path in printed:
            fates[path] = Fate.PRINTOUT
        elif is_archive(path):
            fates[path] = Fate.OPENED
        else:
            fates[path] = Fate.LEFT_OUT
            if file_name(path)[:40] not in explained:
                work.repairs.append(f"{path} was left out, since another file has its name or its job")
    return fates


def _is_among(path: str, names: set[str]) -> bool:
    """Whether the path ends in one of these names, in whichever folder the student put the assignment."""
    parts = path.split("/")
    return any("/".join(parts[start:]) in names for start in range(len(parts)))


def _open(files: Files, paths: list[str], supplied: Files) -> tuple[list[Document], dict[str, UnclearSubmission]]:
    """The files that can be read as notebooks or scripts, and the error for each other one."""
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
    scripts: list[Document], notebooks: list[Document], indexes: list[TemplateIndex]
) -> list[Document]:
    """A script that is imported is a helper, unless it has the assignment's name and no notebook imports it."""
    by_notebooks = lexical.imported_modules("\n".join(notebook.code for notebook in notebooks))
    by_scripts = {name for s in scripts for name in lexical.imported_modules(s.code) if f"{name}.py" != s.name}

    def is_helper(script: Document) -> bool:
        names = set(script.path[: -len(".py")].split("/")[-2:])  # its package's too
        names.update(name.removesuffix(".py") for name in earlier_names(script.name))
        is_named = any(is_named_after(script.name, index) for index in indexes)
        return bool(names & by_notebooks or (names & by_scripts and not is_named))

    return [script for script in scripts if not is_helper(script)]


def _assign(
    indexes: list[TemplateIndex], documents: list[Document], neighbours: dict[str, str]
) -> dict[TemplateIndex, list[Reading]]:
    """Each document goes to the template of its name if it is clearly that, else to the one that it is most like."""
    readings: dict[TemplateIndex, list[Reading]] = {index: [] for index in indexes}
    for document in documents:
        found = [Reading(index, document) for index in indexes if index.name == document.name]
        if not found or (len(indexes) > 1 and found[0].resemblance < 1):
            found += [Reading(index, document) for index in indexes if index.name != document.name]
        found = [each for each in found if each.resemblance and not better_fit(document, each.index, neighbours)]
        if found and not document.is_plain:  # a plain script may answer several
            found = [max(found, key=lambda r: (r.resemblance, is_named_after(document.name, r.index)))]
        for reading in found:
            readings[reading.index].append(reading)
    return readings


def _choose(index: TemplateIndex, readings: list[Reading], repairs: list[str]) -> Reading:
    """The file that holds all the work of every other. Raises `UnclearSubmission` if there is none."""
    readings = sorted(readings, key=lambda r: (-_rank(r), r.document.name != index.name, len(r.document.path)))
    for best in readings:
        others = [other for other in readings if other is not best]
        if all(_supersedes(best, other) for other in others):
            repairs += [f"{other.document.path} was passed over for {best.document.path}" for other in others]
            return best
    raise limits.different_versions((reading.document.path for reading in readings), index.name)


def _rank(reading: Reading) -> int:
    """2 for the notebook itself, 1 for a script of its name, and 0 for checkpoints and scratch files."""
    document = reading.document
    if document.is_script:
        return int(is_named_after(document.name, reading.index))
    return 2 * (reading.resemblance >= CLEARLY and "-checkpoint." not in document.name)


def _supersedes(best: Reading, other: Reading) -> bool:
    """Whether `best` makes `other` needless: it has the same answers or, if it ranks higher, the same questions."""
    if _rank(best) > _rank(other):
        # A plain script's written answers are only a guess from its comments.
        answered = {slot for slot in other.answers if slot and not (slot.is_manual and other.document.is_plain)}
        return answered <= best.answers.keys() and bool(best.answers or not other.answers)
    same_answers = all(texts == best.answers.get(slot) for slot, texts in other.answers.items() if slot)
    return same_answers and set(other.answers.get(None, ())) <= set(best.answers.get(None, ()))
