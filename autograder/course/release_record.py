"""The file in a release that tells `check` what was released, since students edit everything else in it.

Grading puts back the instructor's test cells, locked cells, modules and settings. With this record, so does `check`.
It has nothing that the rest of the release does not show, apart from limits and how each visible test cell ends.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from autograder.course.authored import CONFIG
from autograder.course.model import Assignment, Files, Question, Role, Settings, Template
from autograder.course.notebooks import read_notebook
from autograder.pysource import lexical
from autograder.results import dump, load

RECORD = ".autograder-release.json"


class ReleaseRecord(Struct, omit_defaults=True):
    """One assignment, as it was released."""

    templates: tuple[Template, ...]
    questions: tuple[Question, ...]
    settings: Settings
    given_code: dict[str, str] = {}  # the instructor's modules, by path
    visible_tests: dict[str, str] = {}
    digests: dict[str, str] = {}  # of the other files of which grading uses its own copy
    endings: dict[str, str] = {}  # see `Assignment.endings`

    def changed(self, files: Files) -> list[str]:
        """Those of the data and settings files that are no longer as they were released."""
        return [path for path, digest in self.digests.items() if path in files and _digest(files[path]) != digest]


def record_of(assignment: Assignment, released: Files, endings: Mapping[str, str]) -> bytes:
    """The record to put among the `released` files. Each field is picked by name, so that no secret comes along."""
    templates = tuple(_as_released(each, released[each.name]) for each in assignment.templates)
    shown = lexical.words("\n".join(cell.source for template in templates for cell in template.cells))
    questions = tuple(
        Question(each.name, each.manual, each.points, each.rules, names=tuple(filter(shown.__contains__, each.names)))
        for each in (assignment.questions if templates else ())  # a program's are named after its hidden tests
    )
    record = ReleaseRecord(templates, questions, replace(assignment.settings, preload=(), unsealed=()))
    record.endings = dict(endings)
    for path in sorted(released.keys() - {*assignment.editable, *(template.name for template in templates)}):
        if path.endswith(".py") and (text := lexical.python_text(released[path])).encode() == released[path]:
            (record.visible_tests if path in assignment.visible_tests else record.given_code)[path] = text
        else:
            record.digests[path] = _digest(released[path])
    return msgspec.json.format(dump(record), indent=1) + b"\n"


def enclosing_release(folder: Path) -> Path:
    """The unzipped folder, for a student who stands in a package inside it. Otherwise `folder` itself."""
    if any(folder.glob("*.ipynb")) or (folder / RECORD).exists() or (folder / CONFIG).exists():
        return folder
    return next((each for each in folder.resolve().parents if os.path.isfile(each / RECORD)), folder)


def read_record(folder: Path) -> ReleaseRecord | None:
    """None for a release that another tool made, or another version of ours."""
    try:
        return load((folder / RECORD).read_bytes(), ReleaseRecord)
    except (OSError, ValueError):
        return None


def _as_released(template: Template, notebook: bytes) -> Template:
    """Test cells take the released text, in which each AUTOTEST has been written out."""
    texts = {cell.nbgrader.get("grade_id"): cell.source for cell in read_notebook(notebook, template.name)}
    cells = (
        replace(cell, master="", source=texts.get(cell.id, "") if cell.role is Role.TEST else cell.source)
        for cell in template.cells
    )
    return Template(template.name, tuple(cells))


def _digest(data: bytes) -> str:
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]  # git on Windows changes the ends of lines
