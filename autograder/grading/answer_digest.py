"""A digest of all that a marker is shown of an answer, so that a mark is never kept for something else."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from hashlib import sha1
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from autograder.course.model import Role
from autograder.intake.model import Cell, Work

_JOIN = "+"  # between the digest of the answer's text and that of the rest


def answer_digest(text: str, work: Work, question: str, *, manual: bool, is_task: bool) -> str:
    """A written answer's digest also covers its outputs, the pictures that it links, and the figure above it.

    A task can be done anywhere, so its digest covers the whole of the student's work.
    """
    if not manual:
        return _hash(text)
    cells = [cell for notebook in work.notebooks for cell in notebook.cells]
    own = [cell for cell in cells if cell.question == question and cell.role in (Role.ANSWER, Role.ADDED)]
    attached = json.dumps([cell.attachments for cell in own if cell.edited], sort_keys=True)
    if is_task:
        rest = [[cell.source, cell.attachments] for cell in cells if cell.edited], _outputs(cells), _files(work)
        return _hash(text + attached) + _JOIN + _hash(json.dumps(rest, sort_keys=True))
    above = cells[: next((place for place, cell in enumerate(cells) if cell.question == question), 0)]
    # Code without saved output is run for the marker, and what it then draws depends on the code above it.
    is_unrun = any(cell.kind == "code" for cell in own) and not _outputs(own)
    code = [cell.source for cell in above if is_unrun and cell.kind == "code" and cell.edited]
    shown = [*_outputs(own), *_last_figures(above), *_files(work, named_in=unquote(text)), *code]
    is_blank = not any(cell.edited for cell in own)
    return _hash(text + attached) + _JOIN + (_hash(json.dumps(shown, sort_keys=True)) if shown and not is_blank else "")


def is_same_answer(marked: str, present: str, *, is_newer_work: bool) -> bool:
    """Compare two digests. An earlier release stored only the part for the text, which vouches for no newer figure."""
    if (_JOIN in marked) == (_JOIN in present):
        return marked == present
    text, _, rest = present.partition(_JOIN)
    return text_part(marked) == text and not (rest and is_newer_work)


def text_part(digest: str) -> str:
    return digest.partition(_JOIN)[0]


def _hash(text: str) -> str:
    return sha1(text.encode(errors="replace")).hexdigest()[:16]


def _outputs(cells: Sequence[Cell]) -> list[str]:
    """What the cells show, without what differs each time they are run: execution counts and memory addresses."""
    shown = (output.get("data") or output.get("text") or output.get("evalue") for output in _each_output(cells))
    return [re.sub(r" at 0x[0-9a-fA-F]+", "", json.dumps(content, sort_keys=True)) for content in shown]


def _each_output(cells: Sequence[Cell]) -> Iterator[dict[str, Any]]:
    return (output for cell in cells for output in cell.outputs if isinstance(output, dict))


def _last_figures(above: Sequence[Cell]) -> list[object]:
    """The last figures drawn since the previous written answer."""
    for cell in reversed(above):
        if cell.role is Role.ANSWER and cell.kind != "code":
            break
        bundles = [output["data"] for output in _each_output([cell]) if isinstance(output.get("data"), dict)]
        if figures := [bundle[kind] for bundle in bundles for kind in bundle if re.match("image/|.*plotly", kind)]:
            return figures
    return []


def _files(work: Work, named_in: str | None = None) -> list[str]:
    """The digests of the student's other files, or of those whose name appears in a text."""
    return [
        sha1(content).hexdigest()
        for path, content in sorted(work.files.items())
        if named_in is None or PurePosixPath(path).name.casefold() in named_in.casefold()
    ]
