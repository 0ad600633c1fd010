"""Finds lines that were meant as nbgrader's markers, such as `### BEGIN SOLUTION`, however they are misspelt."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from functools import cache

STOCK_MARKERS = [
    f"{edge} {words}" for words in ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME") for edge in ("BEGIN", "END")
]
_SYNONYMS = {"BEGIN": ["START"], "END": ["STOP", "ENDOF"]}


def line_like(markers: list[str], source: str, kind: str) -> str | None:
    """The first line that was probably meant as one of these markers."""
    for line in source.split("\n"):
        is_comment = kind == "code" and "#" in line
        if kind == "code" and not is_comment:
            continue
        letters = "".join(_words(line.rpartition("#")[2].strip() or line if is_comment else line))
        if any(_resembles(letters, spelling, is_comment) for marker in markers for spelling in _spellings(marker)):
            return line.strip()
    return None


def _resembles(letters: str, spelling: str, is_comment: bool) -> bool:
    if is_comment and letters.startswith(spelling) and len(spelling) > len("ENDSOLUTION") and "BEGIN" in spelling:
        return True  # "# begin hidden tests for part b"
    return -2 <= len(letters) - len(spelling) <= 3 and SequenceMatcher(None, letters, spelling).ratio() >= 0.85


@cache
def _spellings(marker: str) -> set[str]:
    """Its letters, and those of the ways in which people misremember it."""
    verb, *rest = _words(marker) or [marker]
    if not rest:
        return {verb}
    forms = {form + "".join(words) for form in [verb, *_SYNONYMS.get(verb, [])] for words in (rest, rest[:1])}
    return forms | {"".join(rest) + verb}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.upper())
