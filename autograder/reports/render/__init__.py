"""HTML from untrusted Markdown, code and outputs. Nothing in it runs, loads anything or carries an inline style."""

from autograder.reports.render.cells import render_cell, render_outputs
from autograder.reports.render.code import code_lines, render_code
from autograder.reports.render.markdown import MarkdownDocument, render_markdown, render_phrase
from autograder.reports.render.page import content_security_policy, render_page, stylesheet

__all__ = [
    "MarkdownDocument",
    "code_lines",
    "content_security_policy",
    "render_cell",
    "render_code",
    "render_markdown",
    "render_outputs",
    "render_page",
    "render_phrase",
    "stylesheet",
]
