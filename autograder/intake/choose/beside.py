"""The files that lie beside a student's code while it runs, and the paths by which that code names them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from autograder.course.model import Assignment, Files
from autograder.intake.files import timestamps
from autograder.intake.files.names import file_name, is_archive
from autograder.pysource.lexical import OWN_MACHINE

_ON_ANOTHER_MACHINE = re.compile(rf"""(["'])((?:{OWN_MACHINE})[^"'\n]{{1,300}}+)\1""")


def files_beside(assignment: Assignment, files: Files, notebooks: Collection[str], repairs: list[str]) -> Files:
    """The student's `files`, each by its path from the folder of `notebooks`, where their code looked for it."""
    roots = tuple(sorted({"".join(path.rpartition("/")[:2]) for path in notebooks}, key=len, reverse=True))
    editable = {file_name(path): path for path in assignment.editable}
    beside: Files = {}
    # The nearest of two namesakes comes last, and wins.
    for path in sorted(files, key=lambda path: (path.startswith(roots), -len(path))):
        *folders, name = path.removeprefix(next((root for root in roots if path.startswith(root)), "")).split("/")
        holds_notebook = any(root.startswith(f"{path}/") for root in roots)
        if not (holds_notebook or name == timestamps.FILE_NAME or {"", ".", ".."} & {*folders, name}):
            place = "/".join([*(folder for folder in folders if not is_archive(folder)), name])
            # An LMS drops the folders of files that are uploaded one by one.
            beside[place if place in assignment.files else editable.get(place, place)] = files[path]
    for name in sorted(beside.keys() & assignment.files.keys() - set(assignment.editable)):
        if beside.pop(name) != assignment.files[name]:
            repairs.append(f"{name} differs from the assignment's, which was used instead")
    taken = {folder for name in [*beside, *assignment.files] for folder in _folders(name)} if beside else set()
    for name in list(beside):
        if name in taken or any(folder in assignment.files for folder in _folders(name)):
            repairs.append(f"{name} was left out, since one name cannot be both a file and a folder")
            del beside[name]
    return {name: data for name, data in beside.items() if name not in assignment.visible_tests}


def with_local_paths(source: str, files: Collection[str], repairs: list[str]) -> str:
    """Point a path on the student's own machine or drive at the one file here that has its name.

    The candidate also redirects paths as the code runs, but not those that compiled libraries open for themselves.
    """

    def local(literal: re.Match[str]) -> str:
        quote, path = literal.groups()
        found = [name for name in files if file_name(name) == file_name(path.replace("\\", "/"))]
        if len(found) != 1 or quote in found[0]:
            return literal[0]
        repairs.append(f"the path {path} was read as {found[0]}")
        return f"{quote}{found[0]}{quote}"

    return _ON_ANOTHER_MACHINE.sub(local, source, count=20)


def _folders(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
