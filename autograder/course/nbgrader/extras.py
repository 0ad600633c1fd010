"""The files beside the master notebooks, sorted by who may read them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from msgspec import Struct

from autograder.course.model import Files
from autograder.course.nbgrader.config import NbgraderConfig
from autograder.course.nbgrader.masters import Master
from autograder.pysource import lexical

_NEVER = (
    "*.ipynb*",
    "__pycache__",
    ".git",
    ".virtual_documents",
    ".DS_Store",
    "gradebook.db",
    "grades.db*",
    ".released",
)
_EXPORTS = (".md", ".rmd", ".qmd", ".myst", ".py", ".html", ".pdf", ".tex", ".zip")


class Extras(Struct):
    """An assignment's files other than its notebooks."""

    shared: Files = {}  # students have them
    hidden: Files = {}  # only tests may read them
    solved: Files = {}  # the instructor's version of the files that students edit
    exports: Files = {}  # of a master; no one needs them


def read_extras(config: NbgraderConfig, name: str, masters: list[Master]) -> Extras:
    """A file is hidden if only hidden tests import it, if it has a marked region, or if nbgrader holds it back."""
    folder = config.folder(config.source_directory, name)
    found = {path: (folder / path).read_bytes() for path in _walk(folder, [*config.ignore, *_NEVER])}
    found.pop(config.autotest_file, None)
    code = [cell for master in masters for cell in master.cells if cell.raw.kind == "code"]
    open_code = "\n".join(cell.solved(config) for cell in code)
    secret_code = "\n".join(config.hidden_tests.content(cell.raw.source) for cell in code)
    open_modules = _reachable(open_code, found, _folders_on_path(open_code))
    secret_modules = _reachable(secret_code, found, _folders_on_path(f"{open_code}\n{secret_code}")) - open_modules
    stems = {master.path.stem for master in masters}

    extras = Extras()
    for path, data in found.items():
        file = PurePosixPath(path)
        is_used = path in open_modules or file.name in open_code
        is_export = file.stem in stems and file.suffix.lower() in _EXPORTS
        is_handed_out = _matches(file.name, config.include or ["*"]) and not 0 < config.max_file_kb * 1000 < len(data)
        if path in editable(config, name):
            extras.solved[path] = data
            extras.shared[path] = _stubbed(data, config)
        elif is_used:
            extras.shared[path] = data
        elif path in secret_modules or not is_handed_out or has_secrets(data, config):
            extras.hidden[path] = data
        elif is_export and file.name not in secret_code:  # such as Jupytext's twin of a master
            extras.exports[path] = data
        else:
            extras.shared[path] = data
    return extras


def editable(config: NbgraderConfig, name: str) -> tuple[str, ...]:
    return tuple(PurePosixPath(path).as_posix() for path in config.editable.get(name, ()))


def has_secrets(data: bytes, config: NbgraderConfig) -> bool:
    return any(markers.begin.encode() in data for markers in (config.solution, config.hidden_tests, config.mark_scheme))


def _stubbed(data: bytes, config: NbgraderConfig) -> bytes:
    if config.solution.begin.encode() not in data:
        return data
    return config.solution.remove(data.decode(errors="surrogateescape"), config.code_stub).encode(
        errors="surrogateescape"
    )


def _matches(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in globs)


def _walk(folder: Path, ignore: list[str]) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _matches(name, ignore))
        for name in sorted(names):
            if not _matches(name, ignore) and Path(parent, name).is_file():
                yield Path(parent, name).relative_to(folder).as_posix()


def _folders_on_path(code: str) -> set[str]:
    """Each folder that it names, if it adds to `sys.path` at all: the name may get there through a variable."""
    is_extended = re.search(r"path\.(append|insert)\(", code)
    return set(re.findall(r"""["'](?:\./)?([\w/-]*\w)/?["']""", code)) if is_extended else set()


def _modules(path: str, roots: set[str]) -> set[str]:
    """The top-level names under which a file can be imported."""
    below = [path, *(path.removeprefix(f"{root}/") for root in roots)] if path.endswith(".py") else []
    return {each.partition("/")[0].removesuffix(".py") for each in below}


def _reachable(code: str, files: Files, roots: set[str]) -> set[str]:
    """The files that this code imports, itself or through others. It may take in a few too many."""
    modules, reached = {path: _modules(path, roots) for path in files}, set[str]()
    while code:
        words = lexical.words_near_imports(code)
        new = {path for path, names in modules.items() if names & words} - reached
        reached |= new
        code = "\n".join(files[path].decode(errors="replace") for path in new)
    return reached
