"""Carrying the instructor's changes to a text over to a student's copy of it, line by line."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from autograder.course.model import Assignment, Files
from autograder.pysource import lexical

MAX_LINES = 20_000  # of a student's text; comparing takes more than linear time
# For a `line_key`, in which code may have lost its spaces.
_PLACEHOLDER = re.compile(r"\s*(raise\s*NotImplementedError.*|#.*\bHERE\b.*|pass|return\s*None|[\w.,]+=None|.*\.\.\.)")


def with_corrected_starters(assignment: Assignment, files: Files, repairs: list[str]) -> Files:
    """A student's files, with each starter file among them brought up to date."""
    corrected = dict(files)
    for name in sorted(files.keys() & assignment.earlier_starters.keys()):
        corrected[name] = corrected_starter(files[name], assignment.files[name], assignment.earlier_starters[name])
        if corrected[name] != files[name]:
            repairs.append(f"{name} was from an earlier release and was brought up to date")
    return corrected


def corrected_starter(data: bytes, current: bytes, earlier: Sequence[str]) -> bytes:
    """A student's version of a starter file, with what was corrected after the release that it is most like."""
    try:
        own, new = (re.sub("\r\n?", "\n", each.decode("utf-8-sig")) for each in (data, current))
    except UnicodeDecodeError:
        return data
    base = closest([new, *earlier], own)
    text = merged(base, new, own, is_answer=True)
    return data if text == own else text.encode()


def closest(versions: Sequence[str], own: str) -> str:
    """The version that the student's text was made from. The first wins a tie."""
    written, text = line_keys(own), lexical.normalized(own)
    return max(versions, key=lambda each: (lexical.normalized(each) == text, fit(line_keys(each), written)))


def merged(base: str, new: str, own: str, is_answer: bool) -> str:
    """`own` with the changes from `base` to `new`, except to lines that the student changed too.

    An answer is built on its stub, so it takes no placeholder, and keeps the lines whose names it relies on.
    """
    old_lines, new_lines, lines = lexical.lines(base), lexical.lines(new), own.split("\n")
    if old_lines == new_lines or len(lines) > MAX_LINES:
        return own
    old_keys, new_keys, keys = ([line_key(line) for line in each] for each in (old_lines, new_lines, lines))
    blocks = SequenceMatcher(None, old_keys, keys, autojunk=False).get_matching_blocks()
    # The place of each old line that is still there.
    where = {i + step: j + step for i, j, size in blocks for step in range(size)}
    kept = set(where.values())
    typed = _names([line for place, line in enumerate(lines) if place not in kept])
    relied_on = typed - _names(new_lines) if is_answer else set()
    result = [[line] for line in lines]
    for i, j, k, m in _changes(old_keys, new_keys):
        places = [where[at] for at in range(i, j) if at in where]
        # A release can hold an answer by mistake, and a student who has the same one must keep it.
        if is_answer and any(map(_PLACEHOLDER.fullmatch, new_keys[k:m])):
            continue
        if relied_on & _introduced(old_lines[i:j]):
            continue
        # The student may have typed the correction in already.
        added = [new_lines[at] for at in range(k, m) if keys.count(new_keys[at]) <= old_keys.count(new_keys[at])]
        for place in places:
            result[place].remove(lines[place])
        if places:
            result[places[0]][:0] = added
        elif i == j and (following := where.get(i)) is not None:
            result[following][:0] = added
        elif i == j:
            result[max((place for at, place in where.items() if at < i), default=0)] += added
    return "\n".join(line for group in result for line in group)


def fit(released: frozenset[str], written: frozenset[str]) -> int:
    """Keeping a release's line says more than lacking one, since students delete and edit lines."""
    return 3 * len(released & written) - len(released - written)


def line_keys(source: str) -> frozenset[str]:
    return frozenset(map(line_key, lexical.lines(source)))


def line_key(line: str) -> str:
    """A line without what a formatter or a trailing comment changes, but with its indentation."""
    code = line.lstrip()
    indent, bare = line[: len(line) - len(code)], code.partition("#")[0]
    return indent + ("".join(bare.split()) if bare and "'" not in bare and '"' not in bare else code.rstrip())


def _changes(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Each range of old lines with the range that replaced it, a line at a time where their numbers agree."""
    for kind, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal" and j - i == m - k:
            yield from ((i + step, i + step + 1, k + step, k + step + 1) for step in range(j - i))
        elif kind != "equal":
            yield i, j, k, m


def _names(lines: list[str]) -> set[str]:
    return set(lexical.words(lexical.without_comments("\n".join(lines)))).difference(keyword.kwlist)


def _introduced(lines: list[str]) -> set[str]:
    """The names that these lines bind or import, whatever block they are in, and the parameters that they declare."""
    code = "\n".join(map(str.lstrip, lines))
    headers = [line for line in code.split("\n") if line.startswith(("def ", "async def ", "for ", "with "))]
    return lexical.bindings(code) | lexical.imports(code) | _names(headers)
