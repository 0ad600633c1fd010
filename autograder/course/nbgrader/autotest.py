"""nbgrader's `### AUTOTEST snippet` directives, whose expected values are whatever the master gives.

`rewrite` turns each snippet into a line that runs recorded code. The reference's run makes that code with `expand`;
a student's run only executes it.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from autograder.course.nbgrader.config import NbgraderConfig
from autograder.course.nbgrader.masters import Master, MasterCell
from autograder.errors import AutograderError


class _Test(Struct):
    test: str
    fail: str


class _Templates(Struct):
    dispatch: str
    normalize: str
    check: str
    templates: dict[str, list[_Test]]
    setup: str | None = None
    hash: str | None = None
    success: str | None = None


def rewrite(cell: MasterCell, master: Master, config: NbgraderConfig) -> str:
    """A test cell's whole source, with its directives made runnable."""
    lines = cell.raw.source.split("\n")
    directives = [n for n, line in enumerate(lines) if config.autotest_word in line and line.lstrip().startswith("#")]
    if not directives:
        return cell.raw.source
    path = templates_file(master, config)
    if path is None:  # only these tests are held: the reference fails them, and records nothing for students
        fault = f"AUTOTEST needs {config.autotest_file}, in the assignment's or the course's folder. Add it."
        return f"__recorded__({fault!r}, lambda: exec({f'raise FileNotFoundError({fault!r})'!r}))"
    templates = _read_templates(path, master)
    for number in directives:
        before, _, snippets = lines[number].partition(config.autotest_word)
        hashed = config.hashed_word in before
        if hashed and not templates.hash:
            raise AutograderError(
                f"{cell.place} has a hashed AUTOTEST, but {config.autotest_file} has no `hash`. Add it."
            )
        key = f"{master.path.name}/{cell.grade_id}/{number}"
        lines[number] = "\n".join(
            f"exec(__recorded__({f'{key}/{index}'!r}, lambda: __autotest__({snippet.strip()!r}, {hashed})), globals())"
            for index, snippet in enumerate(snippets.split(";"))
            if snippet.strip()
        )
    helper = (
        f"__autotest__ = lambda snippet, hashed: __import__({__name__!r}, fromlist=['expand'])"
        f".expand({msgspec.json.encode(templates)!r}, snippet, hashed, lambda code: eval(code, globals()))"
    )
    lines[directives[0]] = "\n".join([helper, templates.setup or "", lines[directives[0]]])
    return "\n".join([*lines, templates.success or ""])


def templates_file(master: Master, config: NbgraderConfig) -> Path | None:
    places = (folder / config.autotest_file for folder in (master.path.parent, config.root))
    return next((path for path in places if path.is_file()), None)


def expand(encoded_templates: bytes, snippet: str, hashed: bool, evaluate: Callable[[str], object]) -> str:
    """The assertions for one snippet, with the values that it has now."""
    from jinja2 import Template

    templates = msgspec.json.decode(encoded_templates, type=_Templates)

    def render(template: str, **values: str) -> str:
        return str(Template(template).render(values))

    kind = _shown(evaluate(render(templates.dispatch, snippet=snippet)))
    checks = []
    for test in templates.templates.get(kind, templates.templates["default"]):
        code = render(templates.normalize, snippet=render(test.test, snippet=snippet))
        if hashed and templates.hash:
            code = render(templates.hash, snippet=code, salt="0")  # no student sees this hash, so any salt serves
        message = render(test.fail, snippet=snippet).replace('"', '\\"')
        checks.append(render(templates.check, snippet=code, value=_shown(evaluate(code)), message=message))
    return "\n".join(checks)


def _shown(value: object) -> str:
    """What a notebook shows for the value, less a string's quotes."""
    from IPython.lib.pretty import pretty

    if not isinstance(value, str):
        return str(pretty(value))
    text = repr(str(value))[1:-1]
    return text.replace('"', '\\"') if text.endswith('"') or '"""' in text else text


def _read_templates(path: Path, master: Master) -> _Templates:
    import yaml

    try:
        kernels = msgspec.convert(yaml.safe_load(path.read_bytes()), dict[str, Any])
        kernel = next((name for name in (master.kernel, "python3", "python") if name in kernels), None)
        if kernel is None:
            raise AutograderError(f"{path} has no section for the kernel {master.kernel}. Add one.")
        templates = msgspec.convert(kernels[kernel], _Templates)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise AutograderError(f"{path} cannot be read as AUTOTEST templates. Mend it: {error}") from None
    if "default" not in templates.templates:
        raise AutograderError(f"{path} has no `default` among its templates. Add it.")
    return templates
