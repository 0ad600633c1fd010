"""Telling a notebook of one of the course's other assignments, which may share this one's header, ids and names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from autograder.intake.choose.reading import Document
from autograder.intake.repair.index import PROMPT_LENGTH, TemplateIndex
from autograder.pysource import lexical

Texts = frozenset[str]


class _Neighbour(NamedTuple):
    name: str
    lines: Texts  # that the template lacks
    is_twin: bool  # such as last year's version, or the release before the instructor revised it
    our_names: Texts  # of the answers that only the template asks for
    our_stubs: Texts  # their lines, likewise


def better_fit(document: Document, index: TemplateIndex, neighbours: Mapping[str, str]) -> str | None:
    """The other assignment's notebook that the document was made from. None if it may be work on this one."""
    if not neighbours:
        return None
    ours, others = _compared(index, tuple(neighbours.items()))
    written = _lines("\n".join(cell.source for cell in document.cells))
    fitting = (
        [] if not ours or _has_most(written, ours) else [other for other in others if _has_most(written, other.lines)]
    )
    if not fitting:
        return None
    best, bound = max(fitting, key=lambda other: len(written & other.lines)), frozenset(lexical.bindings(document.code))
    # A student may also go on in last week's notebook.
    goes_on = bound & best.our_names & index.definitions or _has_most(bound, best.our_names)
    return None if best.is_twin or goes_on or _has_most(written, best.our_stubs) else best.name


@lru_cache(maxsize=64)
def _compared(index: TemplateIndex, neighbours: tuple[tuple[str, str], ...]) -> tuple[Texts, list[_Neighbour]]:
    """The lines that tell the template from each neighbour. Those that most of the course's notebooks have do not."""
    lines = [_lines(text) for _, text in neighbours]
    uses = Counter(line for each in lines for line in each)
    common = {line for line, count in uses.items() if count > max(2, len(lines) / 2)}
    ours = _lines("\n".join(slot.cell.source for slot in index.slots)) - common
    stubs = _lines("\n".join(slot.cell.source for slot in index.answers)) - common
    others = []
    for (name, text), theirs in zip(neighbours, (each - common for each in lines), strict=True):
        is_twin = _has_most(theirs, ours) and _has_most(ours, theirs)
        names = frozenset(index.providers) - lexical.words(text)
        others.append(_Neighbour(name, theirs - ours, is_twin, names, stubs - theirs))
    return ours, others


def _has_most(found: Texts, wanted: Texts) -> bool:
    return 2 * len(found & wanted) > len(wanted)


def _lines(text: str) -> Texts:
    """The lines that are long enough to tell notebooks apart, without the marks that an export puts round prose."""
    return frozenset(bare for line in text.split("\n") if len(bare := line.strip('#" \t')) >= PROMPT_LENGTH)
