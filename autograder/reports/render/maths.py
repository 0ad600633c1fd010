"""LaTeX to MathML, which browsers typeset themselves. math-core converts it, and expands the macros."""

import re
from html import escape

from math_core import LatexError, LatexToMathML

# The converter has no limit on depth or memory, and exceeding either ends the process. So formulas are measured first.
MAX_LENGTH = 5000
MAX_COMMANDS = 500  # in a formula as it was typed
MAX_EXPANDED = 3000  # characters that macros can make of it

Macros = tuple[tuple[str, int, str], ...]  # name, number of arguments, body

# Commands that Jupyter knows and the converter lacks.
_COMMON: Macros = (
    ("mbox", 1, r"\text{#1}"),
    ("hbox", 1, r"\text{#1}"),
    ("mathds", 1, r"\mathbb{#1}"),
    ("mathbbm", 1, r"\mathbb{#1}"),
    ("cancelto", 2, r"\cancel{#2}^{#1}"),
)
_GROUP = r"\{(?:[^{}]++|" * 5 + r"[^{}]" + r")*+\}" * 5
_DEFINITION = re.compile(
    r"\\(newcommand|renewcommand|providecommand|def|DeclareMathOperator)\*?\s*\{?\\([a-zA-Z]+)\}?"
    rf"\s*(?:(?:\[|(?:#\d){{0,8}}#)(\d)\]?)?\s*({_GROUP})"
)
_ANY_DEFINITION = re.compile(r"\\(?:[a-z]*command|[egx]?def|[a-z]*let|[a-z]*environment)(?![a-zA-Z])", re.IGNORECASE)
_COMMAND = re.compile(r"\\([a-zA-Z]+)")
_ENVIRONMENT = re.compile(r"(\\(?:begin|end)\{)(split|eqnarray)\b")
_SIMILAR_ENVIRONMENT = {"split": "aligned", "eqnarray": "align"}
_WHOLE_ENVIRONMENT = re.compile(r"\\begin\{.*\\end\{[^{}]*\}", re.DOTALL)


def find_macros(text: str) -> Macros:
    """The commands that a text defines. In a notebook they hold for every cell."""
    return tuple(
        (name, int(count or 0), r"\operatorname" + body if how == "DeclareMathOperator" else body)
        for how, name, count, body in _DEFINITION.findall(text[: 4 * MAX_LENGTH])[:100]
    )


def render_maths(latex: str, display: bool, macros: Macros = ()) -> str:
    """MathML, or the formula as it was typed where it cannot be typeset."""
    try:
        return _convert(latex, display, macros)
    except (LatexError, ValueError):
        return f"<code>{escape(latex)}</code>"


def _convert(latex: str, display: bool, macros: Macros) -> str:
    """Raises ValueError for a formula that is too large to hand to the converter."""
    if len(latex) > MAX_LENGTH:
        raise ValueError("the formula is too long")
    formula = _as_the_converter_spells_it(_DEFINITION.sub("", latex))
    used = _used_macros(formula, macros)
    bodies = [body for _, _, body in used]
    if sum(map(formula.count, "\\{^_")) > MAX_COMMANDS or any(map(_ANY_DEFINITION.search, (formula, *bodies))):
        raise ValueError("the formula could nest too deeply")
    definitions = "".join(
        rf"\def\{name}{''.join(f'#{n + 1}' for n in range(count))}{{{body}}}" for name, count, body in used
    )
    converter = LatexToMathML(
        allow_unreliable_rendering=True, fancy_error=False, max_expansions=_safe_expansions(formula, bodies)
    )
    mathml = converter.convert_with_local_state(definitions + formula, displaystyle=display)
    if len(mathml) > 3000 + 100 * len(latex):
        raise ValueError("many short formulas must not each become a long one")
    return mathml


def _as_the_converter_spells_it(formula: str) -> str:
    if "{eqnarray" in formula:
        formula = re.sub(r"&([^&]{0,12})&", r"&\1 ", formula)
    formula = _ENVIRONMENT.sub(lambda match: match[1] + _SIMILAR_ENVIRONMENT[match[2]], formula)
    # Jupyter breaks the line at any \\. The converter does so only in an environment, and elsewhere ignores it.
    if "\\\\" in formula and not _is_one_environment(formula):
        return rf"\begin{{gathered}}{formula}\end{{gathered}}"
    return formula


def _is_one_environment(formula: str) -> bool:
    whole = _WHOLE_ENVIRONMENT.fullmatch(formula.strip())
    return whole is not None and not re.search(r"\\end\{[^{}]*\}[^{}]*?\\\\\s*\\begin", formula)


def _used_macros(formula: str, macros: Macros) -> list[tuple[str, int, str]]:
    """Those that the formula names, and those that they name in turn. The last definition of a name counts."""
    unused = {macro[0]: macro for macro in (*_COMMON, *macros)}
    used, texts = [], [formula]
    while texts:
        found = [unused.pop(name) for name in _COMMAND.findall(texts.pop()) if name in unused]
        used += found
        texts += [body for _, _, body in found]
    return used


def _safe_expansions(formula: str, bodies: list[str]) -> int:
    """How many times macros may be expanded, if each time were to grow the formula as much as any of them can."""
    longest = max(map(len, bodies), default=0)
    copies = max([1, *(body.count(f"#{number}") for body in bodies for number in range(1, 10))])
    size, count = len(formula), 0
    while count < MAX_COMMANDS and (size := size * copies + longest) <= len(formula) + MAX_EXPANDED:
        count += 1
    return count
