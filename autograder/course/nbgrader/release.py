"""The students' copy of an nbgrader assignment, made by nbgrader's own preprocessors and without its database."""

from __future__ import annotations

import json
import logging
import tempfile
import warnings
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbclient.exceptions import CellExecutionError
from nbgrader import preprocessors
from nbgrader.nbgraderformat import MetadataValidator

from autograder.course.model import Assignment, Files, Role
from autograder.course.nbgrader.autotest import templates_file
from autograder.course.nbgrader.config import load_options, read_config
from autograder.course.nbgrader.extras import read_extras
from autograder.course.nbgrader.load import load_assignment, read_masters
from autograder.course.nbgrader.masters import parts
from autograder.course.notebooks import read_document
from autograder.errors import AutograderError
from autograder.files import write_files
from autograder.pysource import lexical

# `nbgrader generate_assignment`'s steps, less the header (it cannot read an old schema) and those for its database.
_STEPS = (
    preprocessors.InstantiateTests,
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearOutput,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ComputeChecksums,
    preprocessors.CheckCellMetadata,
)
_QUIET = logging.Logger("nbgrader", logging.CRITICAL)  # its errors come back as exceptions


def student_files(course: Path, name: str) -> Files:
    """The released notebooks, and the files that go with them."""
    config = read_config(course)
    masters = read_masters(config, name)
    extras = read_extras(config, name, masters)
    options = load_options(course)
    options.merge(options.GenerateAssignment)
    options.ClearSolutions.code_stub = {"python": config.code_stub}
    files = dict(extras.shared)
    has_settings = (course / "solutions" / name / "assignment.toml").exists()
    with tempfile.TemporaryDirectory() as scratch:  # AUTOTEST runs the master, which may write files
        templates = templates_file(masters[0], config)
        autotests = {config.autotest_file: templates.read_bytes()} if templates else {}
        write_files(Path(scratch), extras.shared | extras.hidden | extras.solved | autotests)
        for master in masters:
            try:
                with warnings.catch_warnings(action="ignore"):
                    notebook = _joined(parts(config, master.path), master.path)
                    resources = {"metadata": {"path": scratch}}
                    for step in _STEPS:
                        notebook, resources = step(config=options, log=_QUIET).preprocess(notebook, resources)
                    if rules := has_settings and _rules(load_assignment(course, name), master.path.name):
                        notebook.metadata["autograder"] = {"rules": rules}
                    files[master.path.name] = nbformat.writes(_tidied(notebook)).encode() + b"\n"
            except Exception as error:
                ran = f"{error.ename} {error.evalue}" if isinstance(error, CellExecutionError) else ""
                cause = f"it raises {ran} when run for AUTOTEST" if ran else " ".join(str(error).split()) or repr(error)
                raise AutograderError(f"{master.path}: nbgrader cannot release it. Mend this: {cause[:400]}") from error
    return files


def _rules(assignment: Assignment, notebook: str) -> dict[str, Any]:
    """For `check`, by test cell: see `ReleasedRules`. Only names that the notebook shows anyway go along."""
    cells = next(template.cells for template in assignment.templates if template.name == notebook)
    shown = lexical.words("\n".join(cell.source for cell in cells))
    forbidden = {each.name: [*assignment.settings.forbid, *each.rules.forbid] for each in assignment.questions}
    answers = {each.name: set(each.names) for each in assignment.questions}
    tests = {cell.id: cell.question for cell in cells if cell.role is Role.TEST and cell.question}
    rules = {id: {"forbid": forbidden[name], "names": sorted(answers[name] & shown)} for id, name in tests.items()}
    return rules if any(each["forbid"] for each in rules.values()) else {}


def _joined(paths: list[Path], body: Path) -> Any:
    notebooks = {path: _read(path) for path in paths}
    notebook = notebooks[body]
    notebook.cells = [cell for path in paths for cell in notebooks[path].cells]
    if "language" in notebook.metadata.get("kernelspec", {}):
        notebook.metadata.kernelspec.language = "python"
    return MetadataValidator().upgrade_notebook_metadata(notebook)


def _read(path: Path) -> Any:
    text = json.dumps(read_document(path.read_bytes(), str(path)))
    notebook = nbformat.reads(text, as_version=4, capture_validation_error={})
    for cell in notebook.cells:
        if f'"{cell.get("id")}"' not in text:  # nbformat made it up at random, and each release must be the same
            cell.pop("id", None)
    return notebook


def _tidied(notebook: Any) -> Any:
    notebook.metadata.pop("widgets", None)  # holds outputs
    taken = set()
    for position, cell in enumerate(notebook.cells):
        if notebook.nbformat_minor < 5:
            cell.pop("id", None)
        else:
            cell.id = cell.id if cell.get("id") and cell.id not in taken else f"position-{position}"
            taken.add(cell.id)
        for name in list(cell.get("attachments", ())):
            if f"attachment:{name}" not in unquote(cell.source):  # it belonged to a solution
                del cell.attachments[name]
    return notebook
