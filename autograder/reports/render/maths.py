"""LaTeX to MathML, which browsers typeset themselves."""

import re
from html import escape

from math_core import LatexError, LatexToMathML

# The converter recurses without a limit of its own, and a few thousand levels end the process. So formulas are
# measured first, and macros are expanded here, where their size can be seen.
MAX_LENGTH = 5000
MAX_COMMANDS = 500
MAX_MACRO_DEPTH = 8

Macros = tuple[tuple[str, int, str], ...]  # name, number of arguments, body

_CONVERTER = LatexToMathML(
    macros={"mbox": r"\text{#1}", "hbox": r"\text{#1}", "mathds": r"\mathbb{#1}", "mathbbm": r"\mathbb{#1}"},
    allow_unreliable_rendering=True,
    fancy_error=False,
)
_GROUP = r"\{(?:[^{}]++|" * 5 + r"[^{}]" + r")*+\}" * 5
_DEFINITION = re.compile(
    rf"\\(newcommand|renewcommand|def|DeclareMathOperator)\*?\s*\{{?(\\[a-zA-Z]+)\}}?\s*(?:\[(\d)\])?\s*({_GROUP})"
)
_ANY_DEFINITION = re.compile(r"\\(?:[a-z]*command|[egx]?def|[a-z]*let|[a-z]*environment)(?![a-zA-Z])", re.IGNORECASE)
_COMMAND = re.compile(r"\\(?:[a-zA-Z]+|.)")
_ARGUMENT = re.compile(rf"\s*({_GROUP}|\\[a-zA-Z]+|\S)")
_ENVIRONMENT = re.compile(r"(\\(?:begin|end)\{)(split|eqnarray)\b")
_SIMILAR_ENVIRONMENT = {"split": "aligned", "eqnarray": "align"}


def find_macros(text: str) -> Macros:
    """The commands that a text defines. In a notebook they hold for every cell."""
    return tuple(
        (name, int(count or 0), r"\operatorname" + body if how == "DeclareMathOperator" else body)
        for how, name, count, body in _DEFINITION.findall(text[: 4 * MAX_LENGTH])[:100]
    )


def render_maths(latex: str, display: bool, macros: Macros = ()) -> str:
    """MathML, or the formula as it was typed where it cannot be typeset."""
    try:
        return _CONVERTER.convert_with_local_state(_prepared(latex, macros), displaystyle=display)
    except (LatexError, ValueError):
        return f"<code>{escape(latex)}</code>"


def _prepared(latex: str, macros: Macros) -> str:
    table = {name: (count, body) for name, count, body in macros}
    limit = min(300 + 10 * len(latex), MAX_LENGTH)  # many short formulas must not each become a long one
    latex = _DEFINITION.sub("", _bounded(latex, limit))
    for _ in range(MAX_MACRO_DEPTH if table else 0):
        latex, before = _expand(latex, table, limit), latex
        if latex == before:
            break
    if _ANY_DEFINITION.search(latex) or sum(map(latex.count, "\\{^_")) > MAX_COMMANDS:
        raise ValueError("the formula could nest too deeply")
    if "{eqnarray" in latex:
        latex = re.sub(r"&([^&]{0,12})&", r"&\1 ", latex)
    return _ENVIRONMENT.sub(lambda match: match[1] + _SIMILAR_ENVIRONMENT[match[2]], latex)


def _expand(latex: str, table: dict[str, tuple[int, str]], limit: int) -> str:
    done, position = "", 0
    while command := _COMMAND.search(latex, position):
        count, body = table.get(command[0], (0, command[0]))
        done += latex[position : command.start()]
        position = command.end()
        for number in range(1, count + 1):
            if argument := _ARGUMENT.match(latex, position):
                body, position = _bounded(body, limit).replace(f"#{number}", argument[1]), argument.end()
        done = _bounded(done + body, limit)
    return _bounded(done + latex[position:], limit)


def _bounded(latex: str, limit: int) -> str:
    if len(latex) > limit:
        raise ValueError("the formula is too long")
    return latex
