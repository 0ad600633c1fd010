"""Highlighted Python, and plain text."""

import re
from html import escape

from markupsafe import Markup

from autograder.reports.tokens import KEYWORDS, TOKEN

MAX_CODE = 100_000  # characters of one cell
MAX_TEXT = 20_000  # characters of one output

_CLASSES = {"comment": "tok-c", "string": "tok-s", "number": "tok-n"}
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def shorten(text: str, limit: int) -> str:
    """Keep both ends: the last lines of an output are often the ones that matter."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n… {len(text) - limit:,} characters left out …\n{text[-limit // 2 :]}"


def code_lines(source: str) -> list[Markup]:
    """Highlighted lines, each well formed by itself."""
    parts, position, previous = [], 0, ""
    for token in TOKEN.finditer(source):
        text = token[0]
        style = "tok-k" if text in KEYWORDS else "tok-d" if previous in ("def", "class") else None
        style = _CLASSES.get(token.lastgroup or "", style)
        previous = text
        if style:
            opening = f'<span class="{style}">'
            inside = escape(text, quote=False).replace("\n", f"</span>\n{opening}")
            parts += [escape(source[position : token.start()], quote=False), opening, inside, "</span>"]
            position = token.end()
    parts.append(escape(source[position:], quote=False))
    return [Markup(line) for line in "".join(parts).split("\n")]


def render_code(source: str) -> Markup:
    lines = "\n".join(code_lines(shorten(source.rstrip(), MAX_CODE)))
    return Markup(f'<pre class="code"><code>{lines}</code></pre>')


def render_text(text: str, style: str = "") -> Markup:
    """As a terminal would leave it: without colour codes, and with only the last state of a progress bar."""
    lines = _TERMINAL_CODES.sub("", text).rstrip().split("\n")
    shown = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    return Markup('<pre class="text {}">\n{}</pre>').format(style, shorten(shown, MAX_TEXT))
