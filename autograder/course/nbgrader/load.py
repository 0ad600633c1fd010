"""Loads an nbgrader course as it stands, without importing nbgrader."""

from __future__ import annotations

import glob
from contextlib import suppress
from hashlib import sha1
from pathlib import Path

from msgspec.structs import replace

from autograder.course import authored
from autograder.course.answers import with_answer_names
from autograder.course.findings import unless_faulty
from autograder.course.model import TEST_CELLS, Assignment
from autograder.course.nbgrader.config import NbgraderConfig, read_config
from autograder.course.nbgrader.extras import editable, read_extras
from autograder.course.nbgrader.masters import Master, master_paths, parts, read_cells, read_master
from autograder.course.nbgrader.templates import build_templates
from autograder.errors import AutograderError


def read_masters(config: NbgraderConfig, name: str) -> list[Master]:
    names = assignment_names(config)
    if name not in names:
        raise AutograderError(
            f"This course has no assignment named {name!r}: no notebook lies in "
            f"{config.folder(config.source_directory, name)}. It has: {', '.join(names) or 'none'}."
        )
    return [read_master(config, path) for path in master_paths(config, name)]


def load_assignment(course: Path, name: str) -> Assignment:
    """The masters give the templates, the tests and the reference. solutions/<name>/ may add settings."""
    config = read_config(course)
    config.require_supported()
    masters = read_masters(config, name)
    if faults := [fault for master in masters for fault in master.id_faults()]:
        raise AutograderError("\n".join(faults))
    templates, questions = build_templates(masters, config)
    extras = read_extras(config, name, masters)

    ours = course / "solutions" / name
    errors: list[str] = []
    options = authored.read_config(ours / authored.CONFIG, errors)
    questions = authored.with_rules(with_answer_names(questions, templates), options, ours / authored.CONFIG, errors)
    questions = authored.with_rubrics(questions, ours / authored.RUBRIC, errors)
    # nbgrader hands an editable file out as it is, so source/ seldom holds its solution.
    solved = extras.solved | {
        path: (ours / path).read_bytes() for path in editable(config, name) if (ours / path).is_file()
    }
    # Some courses keep no solutions in their masters, and some call the masters' own folder solutions/.
    reference = {path.name: path.read_bytes() for path in sorted(ours.glob("reference*.ipynb"))}
    if not reference or ours.resolve() == masters[0].path.parent.resolve():
        reference = {m.path.name: m.notebook([cell.solved(config) for cell in m.cells]) for m in masters}
    assignment = Assignment(
        name=name,
        title=options.title or name,
        templates=templates,
        questions=questions,
        files=extras.shared,
        reference=reference | solved,
        blank={m.path.name: m.notebook([cell.released(config) for cell in m.cells]) for m in masters},
        hidden_tests=extras.hidden,
        runner=TEST_CELLS,
        settings=replace(options.settings, time_limit=options.settings.time_limit or config.time_limit),
        editable=editable(config, name),
        mistakes=authored.read_variants(ours / authored.MISTAKES, questions, errors),
        alternatives=authored.read_variants(ours / authored.ALTERNATIVES, questions, errors),
        secret_paths=(str(masters[0].path.parent.resolve()),),
        withheld=tuple(sha1(data).digest() for data in (extras.hidden | extras.exports).values() if data),
        neighbours=_neighbours(config, name),
    )
    return unless_faulty(assignment, errors)


def _neighbours(config: NbgraderConfig, name: str) -> dict[str, str]:
    found = {}
    for other in assignment_names(config):
        for path in master_paths(config, other) if other != name else ():
            with suppress(AutograderError, OSError):  # a fault there is no reason to stop here
                cells = (cell for part in parts(config, path) for cell in read_cells(part))
                found[f"{other}/{path.name}"] = "\n".join(cell.released(config) for cell in cells)
    return found


def assignment_names(config: NbgraderConfig) -> list[str]:
    """Folders with a notebook in them, wherever `directory_structure` puts the assignment's name."""
    before, _, after = str(config.folder(config.source_directory, "\0")).partition("\0")
    folders = glob.glob(glob.escape(before) + "*" + glob.escape(after))
    names = (folder.removeprefix(before).removesuffix(after) for folder in folders)
    return sorted(name for name in names if Path(before + name + after).is_dir() and master_paths(config, name))
