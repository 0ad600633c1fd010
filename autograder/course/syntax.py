"""A student's cell as syntax trees, in the trusted process: nothing is compiled or run, and the work is linear."""

from __future__ import annotations

import ast
import re
import threading
import warnings

_FILENAME = "<student>"
_WRAPPING_MAGIC = re.compile(r"^([ \t]*+)%time[ \t]++", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*+)(?:\w++ *+= *+)?[%!]{1,2}[a-zA-Z].*", re.MULTILINE)
_BLOCK_START = re.compile(r"^(?=[\w@])(?!(?:else|elif|except|finally)\b)", re.MULTILINE)
_ONE_AT_A_TIME = threading.Lock()  # before Python 3.12, two threads in ast.parse can spoil each other's depth count

warnings.filterwarnings("ignore", module=_FILENAME)


def parse_cell(source: str) -> list[tuple[ast.stmt, list[str]]]:
    """The top-level statements that would run, each with the lines that its line numbers refer to."""
    if (whole := _parse(source)) is not None:
        return whole
    source = _MAGIC.sub(r"\1pass", _WRAPPING_MAGIC.sub(r"\1", source))
    return _parse(source) or [each for block in _BLOCK_START.split(source) for each in _parse(block) or ()]


def _parse(source: str) -> list[tuple[ast.stmt, list[str]]] | None:
    try:
        with _ONE_AT_A_TIME:
            statements = ast.parse(source, _FILENAME).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    lines = source.split("\n")
    return [(statement, lines) for statement in statements]
