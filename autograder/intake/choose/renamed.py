"""Giving files back the names that the code knows them by, after a browser, an LMS or the student renamed them."""

from __future__ import annotations

import re
from collections import defaultdict

from autograder.course.model import Assignment, Files
from autograder.files import MAX_NAME_BYTES
from autograder.intake.files.limits import different_versions
from autograder.intake.files.names import earlier_names, file_name, split_extensions
from autograder.pysource import lexical

_IMPORT_LINE = re.compile(r"^[ \t]*+(?:from|import|%run|%load_ext) [^\n]*", re.MULTILINE)
_BETWEEN_NAMES = re.compile(r"""["'/\\\n]""")  # what lies on either side of a file's name in a string
_MAX_PATH_BYTES = 2000


def with_original_names(assignment: Assignment, files: Files, root: str, code: str, repairs: list[str]) -> Files:
    """`files` lie beside the work, which is in the folder `root` (empty, or ending in a slash) and runs `code`.

    Raises `UnclearSubmission` where several different files could be the one that is meant.
    """
    files = dict(files)
    scripts = (data for path, data in (assignment.files | files).items() if ".py" in split_extensions(path)[1])
    code = "\n".join([code, *(data.decode(errors="replace") for data in scripts)])
    imported = {f"{word}.py" for line in _IMPORT_LINE.findall(code) for word in lexical.words(line)}
    used = {*imported, *_BETWEEN_NAMES.split(code), *code.split()}
    for editable in assignment.editable:
        _restore_editable(assignment, editable, files, root, imported, repairs)
    copies: dict[str, list[str]] = defaultdict(list)
    for path in files:
        name = file_name(path)
        if name not in used and (original := next((each for each in earlier_names(name) if each in used), "")):
            copies[path.removesuffix(name) + original].append(path)
    for place, paths in copies.items():
        if place not in files and place.removeprefix(root) not in assignment.files:
            _rename(files, paths, place, repairs)
    return files


def is_edited_starter(assignment: Assignment, name: str, data: bytes) -> bool:
    """Whether it differs, by more than blank lines and line endings, from the starter file of every release."""
    own, current = (each.decode("utf-8-sig", "replace") for each in (data, assignment.files.get(name, b"")))
    return lexical.lines(own) not in map(lexical.lines, (current, *assignment.earlier_starters.get(name, ())))


def _restore_editable(
    assignment: Assignment, editable: str, files: Files, root: str, imported: set[str], repairs: list[str]
) -> None:
    """Put the student's version of a starter file in its place, wherever it is and whatever it is called."""
    name, place = file_name(editable).casefold(), root + editable
    stem, _, extension = name.rpartition(".")
    is_alike = re.compile(rf"(.*[\W_])?{re.escape(stem)}([\W_\d].*)?\.{re.escape(extension)}").fullmatch
    others = [f"/{path}" for path in [*assignment.files, *assignment.visible_tests] if path != editable]

    def is_edited(path: str) -> bool:
        is_other = f"/{path}".endswith(tuple(others)) and not path.endswith(editable)
        return not is_other and is_edited_starter(assignment, editable, files[path])

    names = {path: file_name(path).casefold() for path in files}
    same = [path for path in files if names[path] == name and is_edited(path)]
    copies = [path for path in files if name in earlier_names(names[path]) and is_edited(path)]
    if place in same:  # only a copy beside it may be newer
        found = [place, *(path for path in copies if path.rpartition("/")[0] == place.rpartition("/")[0])]
    else:
        alike = (path for path in files if is_alike(names[path]) and file_name(path) not in imported)
        found = same + copies or [path for path in alike if "test" not in names[path] and is_edited(path)]
    if found:
        _rename(files, found, place, repairs)


def _rename(files: Files, paths: list[str], place: str, repairs: list[str]) -> None:
    if len({files[path] for path in paths}) > 1:
        raise different_versions(paths, file_name(place))
    if place not in paths:
        files[place] = files.pop(paths[0])
        repairs.append(f"{paths[0]} was read as {place}")


def without_impossible_names(files: Files, repairs: list[str]) -> Files:
    """Leave out the files whose names the grader's file system cannot hold, so that no code could open them."""
    kept = {}
    for path, data in files.items():
        encoded = path.encode(errors="replace")
        if len(encoded) > _MAX_PATH_BYTES or max(map(len, encoded.split(b"/"))) > MAX_NAME_BYTES or "\0" in path:
            repairs.append(f"{path[:60]!r} was left out, since its name is too long or cannot be used")
        else:
            kept[path] = data
    return kept
