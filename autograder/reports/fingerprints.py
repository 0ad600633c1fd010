"""Winnowed fingerprints of Python code that survive renaming, reformatting, comments and reordering.

Winnowing is from Schleimer, Wilkerson and Aiken (2003). As in Baker's parameterised matching, a name stands for the
distance to its previous use, so `a = a + b` matches `x = x + y` and not `x = y + y`.
"""

import builtins
import keyword
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from zlib import crc32

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pygments.token import Comment, String

from autograder.reports.render.code import python_tokens

# Tokens in a fingerprint. Short ones survive small edits; in a large class, only long ones are still rare.
LENGTHS = (14, 40)
WINDOW = 4  # every shared run that is WINDOW - 1 tokens longer than a fingerprint is found

Hashes = NDArray[np.uint64]

_BUILTINS = frozenset(dir(builtins))
_LAYOUT = frozenset("(),;\\")  # formatters add and remove these
_ANY_STRING = '"'
_DEFINED = re.compile(r"\b(?:def|class)\s+(\w+)|\bself\.(\w+)")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Grams:
    """Every run of tokens, at each of the LENGTHS, that lies within one function."""

    hashes: Hashes
    starts: NDArray[np.int64]  # offsets in the source
    ends: NDArray[np.int64]
    winnowed: NDArray[np.bool_]


def grams(source: str) -> Grams:
    """Hash every run of tokens in the source, at each length."""
    rows = np.array(list(_normalised(source)), dtype=np.int64).reshape(-1, 5)
    symbols, distances, blocks, starts, ends = rows.T
    hashes = np.zeros(len(rows), np.uint64)
    parts = []
    for offset in range(max(LENGTHS)):
        distance = distances[offset:]
        value = symbols[offset:] + np.where(distance <= offset, distance, 0)
        hashes = hashes[: len(value)]
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ value.astype(np.uint64)) * _MULTIPLIER
        if offset + 1 in LENGTHS:
            whole = blocks[: len(value)] == blocks[offset:]
            columns = hashes, starts[: len(value)], ends[offset:], _winnow(hashes, whole)
            parts.append([column[whole] for column in columns])
    return Grams(*map(np.concatenate, zip(*parts, strict=True)))


def _winnow(hashes: Hashes, whole: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The least hash of each window. No window spans two functions, so their order changes nothing."""
    gap = np.iinfo(np.uint64).max
    padded = np.full(len(hashes) + 2 * WINDOW, gap, np.uint64)
    padded[WINDOW:-WINDOW] = np.where(whole, hashes, np.uint64(gap))
    windows = sliding_window_view(padded, WINDOW)
    chosen = np.zeros(len(padded), np.bool_)
    chosen[windows.argmin(axis=1) + np.arange(len(windows))] = True
    return chosen[WINDOW:-WINDOW]


def _normalised(source: str) -> Iterator[tuple[int, int, int, int, int]]:
    """For each token that counts: its symbol, the distance to a name's previous use, its block, its start and end."""
    own = {name for pair in _DEFINED.findall(source) for name in pair}
    last_use: dict[str, int] = {}
    position = block = depth = previous_end = 0
    previous, in_definition = "", False
    for text, start, end in _tokens(source):
        opens_line = depth == 0 and previous != "\\" and (not previous or "\n" in source[previous_end:start])
        after_dot, previous, previous_end = previous == ".", text, end
        depth = max(depth + (text in "([{") - (text in ")]}"), 0)
        if text in _LAYOUT or (text == _ANY_STRING and opens_line):  # a docstring
            continue
        defines = text in ("def", "class")
        if defines or (in_definition and opens_line and source[start - 1] == "\n"):
            block, in_definition = block + 1, defines
        if defines:
            depth = 0
        distance = 0
        if text.isidentifier() and not keyword.iskeyword(text):
            from_library = after_dot or (text in _BUILTINS and source[end : end + 8].lstrip().startswith("("))
            if text in own or not from_library:
                distance, last_use[text], text = position - last_use.get(text, position), position, ""
        yield _symbol(text), distance, block, start, end
        position += 1


def _tokens(source: str) -> Iterator[tuple[str, int, int]]:
    """Each token's text, start and end, without comments and spaces. Every string counts as the same token."""
    for is_string, run in groupby(python_tokens(source), key=lambda token: token[1] in String):
        tokens = [(text.strip(), start, start + len(text)) for start, kind, text in run if kind not in Comment]
        if is_string:
            yield _ANY_STRING, tokens[0][1], tokens[-1][2]
        else:
            yield from (token for token in tokens if token[0])


@lru_cache(maxsize=4096)
def _symbol(text: str) -> int:
    return crc32(text.encode(errors="replace")) << 8
