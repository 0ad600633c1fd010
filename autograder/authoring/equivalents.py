"""An author's word that a mutant is as right as the reference.

A mark names its question and the statement's text, not a line's number, so it outlives edits elsewhere.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from autograder.authoring.findings import CodeChange
from autograder.course.authored import read_table, read_toml


class _Entry(Struct):
    line: str = ""
    becomes: str = ""
    why: str = ""


class Mark(Struct):
    """One entry of equivalent.toml."""

    change: CodeChange  # its place is the mark's own
    why: str


def read_marks(path: Path, errors: list[str]) -> Iterator[Mark]:
    for question, tables in read_toml(path, errors).items():
        for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
            place = f"{path}, mark {number} of [[{question}]]"
            entry = read_table(table, _Entry, place, errors)
            if missing := [key for key in entry.__struct_fields__ if not getattr(entry, key).strip()]:
                errors.append(f"{place}: fill in {' and '.join(missing)}.")
            else:
                yield Mark(CodeChange(question, place, entry.line, entry.becomes), entry.why)


def identity(change: CodeChange) -> tuple[str, ...]:
    """Spaces and the kind of quotes do not matter."""
    return change.question, *("".join(text.split()).replace("'", '"') for text in (change.before, change.after))


def blank_mark(change: CodeChange) -> str:
    question = change.question if re.fullmatch(r"[\w-]+", change.question, re.ASCII) else _string(change.question)
    return f'[[{question}]]\nline = {_string(change.before)}\nbecomes = {_string(change.after)}\nwhy = ""'


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
