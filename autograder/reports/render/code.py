"""Highlighted Python, and plain text."""

import keyword
import re
from collections.abc import Iterator
from functools import cache
from html import escape
from itertools import groupby
from typing import Any, ClassVar

from markupsafe import Markup
from pygments.lexer import inherit
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text, _TokenType

MAX_CODE = 100_000  # characters of one cell
MAX_TEXT = 20_000  # characters of one output

_KEYWORDS = "|".join([*keyword.kwlist, *keyword.softkwlist, "lazy"])
_BLANK_LINE = re.compile(r"^[^\S\n]+$", re.MULTILINE)
_CLASSES = {Comment: "tok-c", String: "tok-s", Number: "tok-n", Keyword: "tok-k", Operator.Word: "tok-k"}
_CLASSES |= {Name.Function: "tok-d", Name.Class: "tok-d"}
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class _Lexer(PythonLexer):
    """Pygments tries its rules in turn, and those for the most common tokens come last. These go first."""

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (rf"(?!__|(?:{_KEYWORDS})\b)[A-Za-z_]\w*+(?![^\s\[\](),.:=])", Name),
            (r"[][(){},]|:(?!=)", Punctuation),
            (r"(?<=\S) +", Text),
            (r"==?|[-+*/]|\.(?!\d)", Operator),
            inherit,
        ]
    }


_LEXER = _Lexer()


def python_tokens(source: str) -> Iterator[tuple[int, _TokenType, str]]:
    """Each token's offset, kind and text. Unlike `tokenize`, Pygments goes on past magics and syntax errors."""
    # Its time grows with the square of a run of lines that hold only spaces, so it is shown empty lines instead.
    shown = _BLANK_LINE.sub(lambda line: "\n" * len(line[0]), source)
    for start, kind, text in _LEXER.get_tokens_unprocessed(shown):
        yield start, kind, source[start : start + len(text)]


def shorten(text: str, limit: int) -> str:
    """Keep both ends: the last lines of an output are often the ones that matter."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n… {len(text) - limit:,} characters left out …\n{text[-limit // 2 :]}"


def code_lines(source: str) -> list[Markup]:
    """Highlighted lines, each well formed by itself."""
    parts = []
    for style, tokens in groupby(python_tokens(source), key=lambda token: _css_class(token[1])):
        text = escape("".join(text for _, _, text in tokens), quote=False)
        parts.append("\n".join(f'<span class="{style}">{line}</span>' for line in text.split("\n")) if style else text)
    return [Markup(line) for line in "".join(parts).split("\n")]


@cache
def _css_class(kind: _TokenType) -> str:
    return next((style for family, style in _CLASSES.items() if kind in family), "")


def render_code(source: str) -> Markup:
    lines = "\n".join(code_lines(shorten(source.rstrip(), MAX_CODE)))
    return Markup(f'<pre class="code"><code>{lines}</code></pre>')


def render_text(text: str, style: str = "") -> Markup:
    """As a terminal would leave it: without colour codes, and with only the last state of a progress bar."""
    lines = _TERMINAL_CODES.sub("", text).rstrip().split("\n")
    shown = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    return Markup('<pre class="text {}">\n{}</pre>').format(style, shorten(shown, MAX_TEXT))
