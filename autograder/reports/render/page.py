"""Whole pages: one file each, with the stylesheet inside and a policy that lets nothing else in."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autograder.reports.render.code import render_code
from autograder.reports.render.markdown import render_inline, render_markdown, render_phrase
from autograder.results import format_points


@cache
def stylesheet() -> str:
    return (files("autograder.reports") / "templates" / "style.css").read_text(encoding="utf-8")


@cache
def content_security_policy() -> str:
    """The policy that each page carries. A server that sends a page should send this as its header."""
    digest = b64encode(sha256(stylesheet().encode()).digest()).decode()
    return f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'; form-action 'none'"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("autograder.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(points=format_points, markdown=render_markdown, inline=render_inline, code=render_code)
    environment.filters.update(phrase=render_phrase)
    environment.globals.update(stylesheet=Markup(stylesheet()), policy=content_security_policy())
    return environment


def render_page(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values).encode(errors="replace").decode()
