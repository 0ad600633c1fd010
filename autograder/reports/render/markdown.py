"""Markdown as notebooks write it: tables, maths, raw HTML and attached images."""

import mimetypes
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from html import escape
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from autograder.reports.render.code import code_lines, render_text
from autograder.reports.render.images import TYPES, image_address
from autograder.reports.render.maths import Macros, find_macros, render_maths
from autograder.reports.render.sanitise import CLASS_OF_STYLE, MAX_TAGS, sanitise

MAX_MARKDOWN = 50_000  # characters, not counting images; a longer text is shown as it was typed
MAX_DOCUMENT = 1_000_000  # likewise, in all cells together
MAX_FORMULA_SEARCH = 500_000  # lines; the parser may read to the end of the cell for each $$
MAX_PHRASE = 5000
MAX_IMAGE_BYTES = 40 << 20  # in one document, however often it repeats an image

_INLINE_IMAGE = re.compile(r"data:(image/[a-z+]+);base64,([A-Za-z0-9+/=]+)")
_INLINE_FORMULA = re.compile(r"\$[^$\n]+\$")
_DISPLAY_FORMULA = re.compile(r"\$\$[^$`]+\$\$")
_TABLE_ROW = re.compile(r"^ *\|.*", re.MULTILINE)
_STARTS_A_BLOCK = re.compile(r"\n(?= *(?:[-+*=>]|\\begin))")
_STYLE = re.compile(r'(<(?:td|th|mtd|mtable)\b[^<>]{0,80}?) style="([^"<>]*)"')


class MarkdownDocument:
    """What the cells of one notebook share: LaTeX macros, image files beside it, and the limits on size."""

    def __init__(self, texts: Iterable[str] = (), files: Mapping[str, bytes] | None = None) -> None:
        self.macros: Macros = tuple(macro for text in texts for macro in find_macros(text))[:200]
        self._files = files or {}
        self._allowance = MAX_IMAGE_BYTES
        self.characters = 0

    def embed(self, attachments: Mapping[str, Any], source: str) -> str | None:
        """The `data:` address for an image's source, or None if the image is not at hand."""
        if inline := _INLINE_IMAGE.match(source):
            return self.image(inline[1], source.partition(",")[2])
        name = unquote(source)
        if name.startswith("attachment:"):
            bundle = attachments.get(name.removeprefix("attachment:"))
            kinds = [kind for kind in TYPES if kind in bundle] if isinstance(bundle, dict) else []
            return self.image(kinds[0], joined(bundle[kinds[0]])) if bundle and kinds else None
        content = self._files.get(posixpath.normpath(name))
        return self.image(mimetypes.guess_type(name)[0] or "", content) if content else None

    def image(self, media_type: str, content: bytes | str) -> str | None:
        if len(content) > self._allowance:
            return None
        self._allowance -= len(content)
        return image_address(media_type, content)


def joined(value: object) -> str:
    """Notebooks store text whole or as a list of lines. JSON can also hold half a character, which no page can."""
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str)).encode(errors="replace").decode()


def render_markdown(
    text: str, attachments: Mapping[str, Any] | None = None, document: MarkdownDocument | None = None
) -> Markup:
    """`attachments` are a cell's, in the notebook format. Images at other addresses are left out."""
    document = document or MarkdownDocument([text])
    images = dict(attachments or {})

    def detach(inline: re.Match[str]) -> str:  # Colab pastes images into the text, where they would slow the parser
        name = f"inline-{inline.start()}"
        images[name] = {inline[1]: inline[2]}
        return f"attachment:{name}"

    text = _INLINE_IMAGE.sub(detach, joined(text))
    document.characters += len(text)
    if len(text) > MAX_MARKDOWN or document.characters > MAX_DOCUMENT:
        return render_text(text)
    html = _convert(text, document.macros)
    if isinstance(html, Markup):
        return html
    return _prose(sanitise(html, partial(document.embed, images)))


@lru_cache(maxsize=1024)
def render_inline(text: str) -> Markup:
    """A docstring or a hint: plain text, in which `a * b` and `x < y` mean what they say, with `code` spans."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


@lru_cache(maxsize=1024)
def render_phrase(text: str) -> Markup:
    """Markdown and maths within one line, with no paragraph around it: a rubric item."""
    html = _PARSER.renderInline(joined(text)[:MAX_PHRASE], {"macros": find_macros(text)})
    return sanitise(_STYLE.sub(_style_to_class, html), lambda source: None)


@lru_cache(maxsize=1024)  # a class shares the template's cells
def _convert(text: str, macros: Macros) -> str | Markup:
    """Finished `Markup` or, where images depend on whose cell it is, HTML that is still to be sanitised."""
    try:
        html = _STYLE.sub(_style_to_class, _parse(text, macros))
    except OverflowError:
        return render_text(text)
    return html if "<img" in html.lower() else _prose(sanitise(html, lambda source: None))


def _prose(html: Markup) -> Markup:
    return Markup('<div class="prose">{}</div>').format(html)


def _style_to_class(match: re.Match[str]) -> str:
    style = match[2].replace(" ", "") + ";"
    return f'{match[1]} class="{" ".join(name for rule, name in CLASS_OF_STYLE.items() if rule in style)}"'


def _parse(text: str, macros: Macros) -> str:
    """Raises OverflowError for a text that would be slow, or would swell as a wide table's short rows do."""
    lines = text.split("\n")
    if text.count("<") > MAX_TAGS or max(line.count("|") for line in lines) * len(lines) > 2 * len(text):
        raise OverflowError
    if text.count("$$") * len(lines) > MAX_FORMULA_SEARCH:
        raise OverflowError
    found: dict[str, Any] = {"macros": macros}
    tokens = _PARSER.parse(_keep_formulas_whole(text), found)
    longest = max((len(link["href"] + link["title"]) for link in found.get("references", {}).values()), default=0)
    if longest * text.count("[") > 100 * len(text):
        raise OverflowError
    return str(_PARSER.renderer.render(tokens, _PARSER.options, found))


def _keep_formulas_whole(text: str) -> str:
    """Markdown finds blocks before formulas, so it would split one at a `|` in a table, or at a line like `- c`."""
    text = _DISPLAY_FORMULA.sub(lambda formula: _STARTS_A_BLOCK.sub(" ", formula[0]), text)
    return _TABLE_ROW.sub(lambda row: _INLINE_FORMULA.sub(lambda formula: formula[0].replace("|", r"\|"), row[0]), text)


def _render_formula(renderer: object, tokens: Sequence[Token], at: int, options: object, found: dict[str, Any]) -> str:
    return render_maths(tokens[at].content.strip(), tokens[at].type != "math_inline", found["macros"])


def _render_html(renderer: object, tokens: Sequence[Token], at: int, options: object, found: dict[str, Any]) -> str:
    """Jupyter typesets formulas inside raw HTML too, such as in a coloured box."""
    html = tokens[at].content
    return str(_PARSER.renderInline(html, found)) if html.count("$") > 1 else html


def _highlight(source: str, language: str, attributes: str) -> str:
    return "\n".join(code_lines(source)) if language in ("python", "py") else ""


_PARSER = MarkdownIt("commonmark", {"highlight": _highlight}).enable(["table", "strikethrough"])
_PARSER.use(dollarmath_plugin, allow_labels=False, double_inline=True).use(amsmath_plugin)
_PARSER.add_render_rule("html_block", _render_html)
for _kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
    _PARSER.add_render_rule(_kind, _render_formula)
