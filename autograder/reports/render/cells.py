"""A notebook's cells and their outputs, whatever shape the file gave them."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

from markupsafe import Markup

from autograder.intake.model import Cell
from autograder.reports.render.code import render_code, render_text
from autograder.reports.render.images import TYPES
from autograder.reports.render.markdown import MarkdownDocument, joined, render_markdown
from autograder.reports.render.sanitise import MAX_TAGS, sanitise

MAX_OUTPUTS = 100  # of one cell, once neighbouring prints are joined

_VISIBLE = re.compile(r"<img[^<>]* src=|(?:^|>)\s*+[^<\s]")
# What only a running browser or kernel can draw: Plotly, Bokeh, Altair, widgets, and any other script.
_INTERACTIVE = re.compile(r"plotly|bokeh|holoviews|vega|widget|javascript")
_NEEDS_SCRIPT = re.compile(r"<(?:script|iframe)\b", re.IGNORECASE)
_NOT_SHOWN = Markup(
    '<p class="note">This output is interactive, such as a Plotly figure or a widget, and cannot be shown here. '
    "Open the notebook in Jupyter to see it.</p>"
)
_template_code = lru_cache(maxsize=1024)(render_code)


def render_cell(cell: Cell, document: MarkdownDocument | None = None) -> Markup:
    source = joined(cell.source)
    if cell.kind == "markdown":
        return render_markdown(source, cell.attachments, document)
    if cell.kind != "code":
        return render_text(source)
    code = render_code(source) if cell.edited else _template_code(source)
    return code + render_outputs(cell.outputs, document)


def render_outputs(outputs: Sequence[Any], document: MarkdownDocument | None = None) -> Markup:
    """`outputs` are in the notebook format. Interactive ones give way to a note and their plain text."""
    document = document or MarkdownDocument()
    merged = _join_streams(outputs)
    rendered = (_render_output(output, document) for output in merged[:MAX_OUTPUTS])
    # A library's set-up script and its figure are separate outputs, which need only one note.
    parts = [part for part, same in groupby(rendered) for part in ([part] if part == _NOT_SHOWN else same)]
    if len(merged) > MAX_OUTPUTS:
        parts.append(render_text(f"… {len(merged) - MAX_OUTPUTS:,} more outputs left out …"))
    return Markup('<div class="outputs">{}</div>').format(Markup().join(parts)) if any(parts) else Markup()


def _join_streams(outputs: Sequence[Any]) -> list[dict[str, Any]]:
    """Join neighbouring prints into one output, as Jupyter shows them."""
    merged: list[dict[str, Any]] = []
    for output in outputs:
        if not isinstance(output, dict):
            continue
        if output.get("output_type") != "stream":
            merged.append(output)
        elif merged and merged[-1].get("output_type") == "stream" and merged[-1].get("name") == output.get("name"):
            merged[-1]["text"].append(joined(output.get("text")))
        else:
            merged.append(output | {"text": [joined(output.get("text"))]})
    return merged


def _render_output(output: dict[str, Any], document: MarkdownDocument) -> Markup:
    if output.get("output_type") == "stream":
        return render_text(joined(output["text"]), "stderr" if output.get("name") == "stderr" else "")
    if output.get("output_type") == "error":
        lines = output.get("traceback")
        traceback = "\n".join(map(joined, lines)) if isinstance(lines, list) else ""
        return render_text(traceback or f"{joined(output.get('ename'))}: {joined(output.get('evalue'))}", "traceback")
    data = output.get("data")
    return _render_data(data, document) if isinstance(data, dict) else Markup()


def _render_data(data: dict[str, Any], document: MarkdownDocument) -> Markup:
    """The richest form of an output that can be shown without running anything."""
    plain = joined(data.get("text/plain"))
    for media_type in TYPES:
        if media_type in data and (address := document.image(media_type, joined(data[media_type]))):
            return Markup('<img class="figure" alt="{}" src="{}">').format(plain[:200] or "Figure", address)
    html = joined(data.get("text/html"))
    # scikit-learn's diagram of an estimator is nothing but clutter without its own styles.
    if html and html.count("<") <= MAX_TAGS and "sk-top-container" not in html:
        clean = sanitise(html, partial(document.embed, {}))
        if _VISIBLE.search(clean):
            return Markup('<div class="prose">{}</div>').format(clean)
    if text := joined(data.get("text/markdown") or data.get("text/latex")):
        return render_markdown(text, None, document)
    note = _NOT_SHOWN if any(map(_INTERACTIVE.search, map(str, data))) or _NEEDS_SCRIPT.search(html) else Markup()
    return note + render_text(plain) if plain else note
