"""Telling a notebook of one of the course's other assignments, which may share this one's header, ids and names."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from autograder.intake import lexical
from autograder.intake.layout import PROMPT_LENGTH, Layout
from autograder.intake.reading import Document


def better_fit(document: Document, layout: Layout, neighbours: Mapping[str, str]) -> str | None:
    """The neighbour that the document was made from, unless it may be work on this template all the same."""
    if not neighbours:
        return None
    ours, written = _released_lines(layout.text), _lines("\n".join(cell.source for cell in document.cells))
    if _is_most(written, ours):  # also where a neighbour is this assignment's earlier version
        return None
    fitting = {name: text for name, text in neighbours.items() if _is_most(written, _released_lines(text) - ours)}
    if not fitting or _answers_only_this(document, layout, lexical.words("\n".join(fitting.values()))):
        return None
    return max(fitting, key=lambda name: len(written & _released_lines(fitting[name])))


def _answers_only_this(document: Document, layout: Layout, their_words: frozenset[str]) -> bool:
    """As when a student goes on in last week's notebook."""
    names, bound = frozenset(layout.providers) - their_words, lexical.bindings(document.code)
    return bool(bound & names & layout.definitions) or _is_most(frozenset(bound), names)


def _is_most(found: frozenset[str], wanted: frozenset[str]) -> bool:
    return 2 * len(found & wanted) > len(wanted)


def _lines(text: str) -> frozenset[str]:
    """Those long enough to tell, without the marks that an export puts round prose."""
    return frozenset(bare for line in text.split("\n") if len(bare := line.strip('#" \t')) >= PROMPT_LENGTH)


_released_lines = lru_cache(maxsize=1024)(_lines)
