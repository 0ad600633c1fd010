"""From a submission's files to a program: which of them are the files to hand in, and what lies beside those."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from pathlib import PurePosixPath

from autograder.course.model import Assignment, Files, Role
from autograder.course.program.layout import is_part_of_tests
from autograder.errors import NothingToGrade, UnclearSubmission
from autograder.files import decode_text
from autograder.intake.choose.beside import files_beside
from autograder.intake.choose.holds import cannot_hold_code, is_boilerplate
from autograder.intake.choose.renamed import without_impossible_names
from autograder.intake.files import limits
from autograder.intake.files.archives import expand
from autograder.intake.files.names import earlier_names, file_name, is_archive
from autograder.intake.model import Cell, Fate, Notebook, Work
from autograder.intake.repair.corrections import with_corrected_starters
from autograder.pysource import lexical

_NOT_THEIR_WORK = frozenset({".ipynb_checkpoints", "site-packages", ".venv", "venv", ".history"})
_MAX_SHOWN = 30  # modules


def read_program(assignment: Assignment, handed_in: Files) -> Work:
    """Raises `UnclearSubmission` where there is no safe reading."""
    wanted, repairs = assignment.editable, list[str]()
    files = expand(_without_clutter(handed_in), keep_shut=lambda path: path.endswith((*assignment.files, *wanted)))
    files = _without_clutter(files)
    versions = _versions(assignment, files)
    chosen = {name: _choose(assignment, name, paths, files) for name, paths in versions.items()}
    taken = {path for paths in versions.values() for path in paths}
    others = {path: data for path, data in files.items() if path not in taken and not is_part_of_tests(path)}
    _find_renamed(assignment, files, chosen, others)
    folders = Counter(path.removesuffix(name) for name, path in chosen.items() if path.endswith(name))
    root = folders.most_common(1)[0][0] if folders else _folder(next(iter(chosen.values()), ""))
    for name in wanted:
        if name not in chosen and _needs_work(assignment, name):
            repairs.append(f"{name} was not handed in" + ", so the starter was used" * (name in assignment.files))
        elif name in chosen and chosen[name] != root + name:
            repairs.append(f"{chosen[name]} was read as {name}")
    beside = without_impossible_names(files_beside(assignment, others, [root], repairs), repairs) if others else {}
    own = beside | {name: files[path] for name, path in chosen.items()}
    fates = dict.fromkeys(handed_in, Fate.CLUTTER) | {path: _fate(assignment, path, files, own) for path in files}
    fates |= dict.fromkeys(chosen.values(), Fate.GRADED)
    repairs += [f"{path} was left out" for path, fate in fates.items() if fate is Fate.LEFT_OUT][:_MAX_SHOWN]
    is_blank = all(_is_starter(assignment, name, own[name]) for name in chosen)
    corrected = with_corrected_starters(assignment, own, repairs)
    as_written = Work(_as_notebooks(assignment, own), own) if corrected != own else None
    return Work(_as_notebooks(assignment, corrected), corrected, repairs, fates, is_blank, uncorrected=as_written)


def _without_clutter(files: Files) -> Files:
    def is_clutter(path: str) -> bool:
        return any(limits.is_clutter(part) or part in _NOT_THEIR_WORK for part in path.split("/"))

    return {path: data for path, data in files.items() if not is_clutter(path)}


def _folder(path: str) -> str:
    return path.removesuffix(file_name(path))


def _is_starter(assignment: Assignment, name: str, data: bytes) -> bool:
    """Whether it is the untouched starter of this release or an earlier one."""
    starters = [_text(assignment.blank.get(name, b"")), *assignment.earlier_starters.get(name, ())]
    return name in assignment.blank and lexical.lines(_text(data)) in map(lexical.lines, starters)


def _needs_work(assignment: Assignment, name: str) -> bool:
    """Not so a file that students may edit, but that the reference leaves as it is."""
    return name not in assignment.blank or assignment.reference.get(name) != assignment.blank[name]


@lru_cache(maxsize=16)  # each file is read several times
def _text(data: bytes) -> str:
    text = decode_text(data[: limits.MAX_SOURCE_BYTES], ("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    return data.decode("latin-1") if text is None else text.replace("\r\n", "\n")


def _versions(assignment: Assignment, files: Files) -> dict[str, list[str]]:
    """For each file to hand in, the paths that may be it: those that end as it does, else those of its name."""
    known = sorted({*assignment.editable, *assignment.files}, key=len, reverse=True)
    by_path: dict[str, list[str]] = {}
    by_name: dict[str, list[str]] = {}
    for path in files:
        spellings = [f"/{_folder(path)}{each}".lower() for each in (file_name(path), *earlier_names(file_name(path)))]
        if name := next((name for each in spellings for name in known if each.endswith(f"/{name.lower()}")), None):
            by_path.setdefault(name, []).append(path)
            continue
        # An LMS drops the folders of files that are uploaded one by one.
        names = [name for name in known if any(each.endswith(f"/{file_name(name).lower()}") for each in spellings)]
        if len(names) == 1 and file_name(names[0]) != "__init__.py":
            by_name.setdefault(names[0], []).append(path)
    return {name: paths for name, paths in (by_name | by_path).items() if name in assignment.editable}


def _choose(assignment: Assignment, name: str, paths: list[str], files: Files) -> str:
    worked = [path for path in paths if not _is_starter(assignment, name, files[path])]
    if len({files[path] for path in worked}) > 1:
        raise limits.different_versions(worked, name)
    return min(worked or paths, key=len)


def _find_renamed(assignment: Assignment, files: Files, chosen: dict[str, str], others: Files) -> None:
    """Take a file that has another name where only it can be meant. Hold where a blank's answers may lie elsewhere."""
    sources = {path: _text(data) for path, data in files.items() if path.endswith(".py")}
    imported = {word for source in sources.values() for word in lexical.words_near_imports(source)}
    given = set(assignment.files.values())
    strays = [
        path
        for path, data in others.items()
        if not (data in given or is_archive(path) or is_boilerplate(path) or PurePosixPath(path).stem in imported)
    ]
    blanks = [
        name
        for name in assignment.editable
        if name not in chosen or _is_starter(assignment, name, files[chosen[name]])
        if _needs_work(assignment, name)
    ]
    for name in blanks:
        suffix = PurePosixPath(name).suffix
        asked = lexical.definitions(_text(assignment.reference.get(name, b""))) if suffix == ".py" else set()
        alike = [path for path in strays if path.lower().endswith((suffix, ".ipynb"))]
        alike = [path for path in alike if not asked or asked & lexical.words(_text(files[path]))]
        is_certain = len(alike) == 1 and alike[0] in sources and name not in chosen
        if is_certain and 2 * len(asked & lexical.definitions(sources[alike[0]])) > len(asked):
            chosen[name] = alike[0]
            strays.remove(alike[0])
            del others[alike[0]]
        elif alike:
            state = "is the untouched starter" if name in chosen else "is missing"
            raise _unclear(UnclearSubmission, f"{name} {state}, but {limits.listed(alike)} may be meant as it.", name)
    if not chosen and files and files != assignment.blank:
        kind = NothingToGrade if all(map(cannot_hold_code, files)) else UnclearSubmission
        wanted = limits.listed(assignment.editable)
        raise _unclear(kind, f"There is only {limits.listed(files)}, and none of {wanted}.", wanted)
    if not files and assignment.blank:
        wanted = limits.listed(assignment.editable)
        raise _unclear(NothingToGrade, f"The submission is empty: it has none of {wanted}.", wanted)


def _unclear(kind: type[UnclearSubmission], cause: str, wanted: str) -> UnclearSubmission:
    return kind(
        cause,
        f"Ask for {wanted}, or give the right file that name.",
        browser=f"Ask for {wanted}, and use “Upload their file”.",
        student=f"Hand in your work as {wanted}.",
    )


def _fate(assignment: Assignment, path: str, files: Files, own: Files) -> Fate:
    data = files[path]
    if any(data == each and path.endswith(file_name(name)) for name, each in own.items()):
        return Fate.BESIDE
    if data in (*own.values(), *assignment.files.values(), *assignment.visible_tests.values()):
        return Fate.DUPLICATE
    return Fate.OPENED if is_archive(path) else Fate.LEFT_OUT


def _as_notebooks(assignment: Assignment, own: Files) -> list[Notebook]:
    """Each module as one cell, for feedback, the report and marking. There is always one, to run the checks with."""
    files = assignment.blank | own
    modules = [name for name in files if name.endswith(".py") and (files[name] or file_name(name) != "__init__.py")]
    modules.sort(key=lambda name: name not in assignment.editable)
    notebooks = []
    for name in modules[:_MAX_SHOWN]:
        cell = Cell(_text(files[name]), "code", Role.ADDED, edited=not _is_starter(assignment, name, files[name]))
        notebooks.append(Notebook(name, [cell], is_module=True))
    return notebooks or [Notebook(assignment.name, [], is_module=True)]
