"""Which assignment, and which of a student's files, `submit` hands in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course.notebooks import read_notebook
from autograder.errors import AutograderError
from autograder.intake.choose.scripts import decode
from autograder.pysource.lexical import imported_modules
from autograder.student.replies import Offer, ReleasedCells, cell_hash


@dataclass
class ChosenFiles:
    paths: dict[str, Path] = field(default_factory=dict)  # by the name to hand each in under
    notes: list[str] = field(default_factory=list)  # on copies that were taken, or left out


def which_assignment(offer: Offer, asked: str, folder: Path, paths: list[Path]) -> str:
    """The one asked for, else the one whose files are here, else the one that the folder is named after."""
    here = paths or sorted(folder.glob("*.ipynb"))
    present = {path.stem for path in here or folder.glob("*.py")}
    found = [name for name, files in offer.assignments.items() if present & {Path(file).stem for file in files}]
    if not found:
        found = [name for name, known in offer.notebooks.items() if any(_copies(each, here) for each in known.values())]
    if not found and not paths:  # a program's files may all lie in packages
        found = [name for name, files in offer.assignments.items() if any((folder / each).is_file() for each in files)]
    name = asked or (found[0] if len(found) == 1 else folder.name)
    if name in offer.assignments:
        return name
    cause = f"There is no open assignment {asked!r}" if asked else "It is not clear which assignment this is"
    names = ", ".join(offer.assignments)
    raise AutograderError(f"{cause}. " + (f"Name one with --assignment: {names}." if names else "None is open yet."))


def choose_files(offer: Offer, name: str, paths: list[Path], folder: Path) -> ChosenFiles:
    """The files named, or else those that the assignment expects; and the student's modules that they import."""
    if missing := [path for path in paths if not path.is_file()]:
        raise AutograderError(f"There is no file {missing[0]}.")
    places = {(folder / file).resolve(): file for file in offer.assignments[name]}
    named = {places.get(path.resolve(), path.name): path for path in paths}
    chosen = ChosenFiles(named) if paths else _expected(offer, name, folder)
    if len(chosen.paths) < len(set(paths)):
        raise AutograderError("Two of those files have the same name. Put them in a zip, and hand that in.")
    unread = list(chosen.paths.values())
    for path in unread:
        prefix = next(name for name, each in chosen.paths.items() if each == path).removesuffix(path.name)
        for name, module in _modules_used(path, prefix, folder):
            if name not in chosen.paths and module not in unread and module.is_file():
                chosen.paths[name] = module
                unread.append(module)
    return chosen


def _modules_used(path: Path, prefix: str, folder: Path) -> Iterator[tuple[str, Path]]:
    """The files that a module may import, each with its name to hand in. In a package, that is all of them."""
    for each in sorted(_imports(path)):
        yield f"{prefix}{each}.py", path.with_name(f"{each}.py")
        home = folder if prefix else path.parent
        yield f"{each}.py", home / f"{each}.py"
        yield from ((file.relative_to(home).as_posix(), file) for file in sorted((home / each).rglob("*.py")))
    if prefix:
        package = folder / prefix.partition("/")[0]  # a relative import may reach any part of it
        yield from ((file.relative_to(folder).as_posix(), file) for file in sorted(package.rglob("*.py")))


def _expected(offer: Offer, name: str, folder: Path) -> ChosenFiles:
    chosen, expected, notebooks = ChosenFiles(), offer.assignments[name], sorted(folder.glob("*.ipynb"))
    others = [path for path in notebooks if path.name not in expected]
    for file in expected:
        path = folder / file
        if ".." in file or not path.is_relative_to(folder):
            continue
        if released := offer.notebooks.get(name, {}).get(file):
            path = _answered_copy(path, released, others, chosen.notes)
        if path.is_file():
            chosen.paths[file if path == folder / file else path.name] = path
    wants_notebook = any(file.endswith(".ipynb") for file in expected)
    if wants_notebook and len(notebooks) == 1:
        chosen.paths[notebooks[0].name] = notebooks[0]
    if not chosen.paths or (wants_notebook and not any(file.endswith(".ipynb") for file in chosen.paths)):
        raise AutograderError(f"{folder} has no {' or '.join(expected)}. Name yours: autograder submit FILE")
    return chosen


def _answered_copy(path: Path, released: ReleasedCells, others: list[Path], notes: list[str]) -> Path:
    """`path`, unless it has no answers and one copy of it has. If only a guess could choose, the student must."""
    own = _answers(released, path) if path.is_file() else 0
    copies = [copy for copy in _copies(released, others, path.stem) if _answers(released, copy)]
    if not own and len(copies) == 1:
        notes.append(f"Your answers are in {copies[0].name}, so that was sent in place of {path.name}.")
        return copies[0]
    if any(_answers(released, copy) > own for copy in copies):
        names = ", ".join(each.name for each in [*[path] * bool(own), *copies])
        raise AutograderError(
            f"Nothing was handed in: your answers are in more than one notebook ({names}). "
            "Name the one to send: autograder submit FILE"
        )
    newer = [copy.name for copy in copies if copy.stat().st_mtime > path.stat().st_mtime]
    notes += [f"{copy} was saved later than {path.name}, and was not sent." for copy in newer]
    return path


def _copies(released: ReleasedCells, paths: Iterable[Path], stem: str = "") -> list[Path]:
    """The notebooks that have most of the released one's other cells or, if it has none, start with its name."""
    if not released.others:
        return [path for path in paths if stem and path.stem.startswith(stem)]
    wanted = set(released.others)
    return [path for path in paths if 2 * len(wanted.intersection(_cell_hashes(path))) > len(wanted)]


def _answers(released: ReleasedCells, path: Path) -> int:
    """How many of the released answer cells are no longer blank in this notebook."""
    return (Counter(released.answers) - Counter(_cell_hashes(path))).total()


def _cell_hashes(path: Path) -> list[str]:
    """Empty for a file that is no notebook."""
    try:
        return [cell_hash(cell.source) for cell in read_notebook(path.read_bytes(), path.name)]
    except (AutograderError, OSError):
        return []


def _imports(path: Path) -> set[str]:
    try:
        if path.suffix.lower() == ".ipynb":
            code = "\n".join(cell.source for cell in read_notebook(path.read_bytes(), path.name) if cell.kind == "code")
        else:
            code = decode(path.read_bytes(), path.name) if path.suffix.lower() == ".py" else ""
    except AutograderError:  # the server keeps it all the same, and says what is wrong with it
        return set()
    return imported_modules(code.replace("\N{NO-BREAK SPACE}", " "))
