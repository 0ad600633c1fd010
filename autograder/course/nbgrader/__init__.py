"""Loads an nbgrader course as it stands, without importing nbgrader."""

from __future__ import annotations

import glob
import re
from pathlib import Path

from msgspec.structs import replace

from autograder.course import authored
from autograder.course.model import Assignment, Template, Variant
from autograder.course.nbgrader.config import CONFIG_FILES, Config, read_config
from autograder.course.nbgrader.extras import editable, read_extras
from autograder.course.nbgrader.masters import Master, master_paths, read_master
from autograder.course.nbgrader.templates import build_templates
from autograder.errors import AutograderError

__all__ = ["assignment_names", "is_course", "load_assignment", "read_config", "read_masters", "submissions_folder"]


def is_course(course: Path) -> bool:
    return any((course / name).is_file() for name in CONFIG_FILES) or any(course.glob("source/*/*.ipynb"))


def assignment_names(course: Path) -> list[str]:
    return _names(read_config(course))


def submissions_folder(course: Path) -> Path:
    config = read_config(course)
    return config.step_folder(config.submitted_directory)


def read_masters(config: Config, name: str) -> list[Master]:
    names = _names(config)
    if name not in names:
        raise AutograderError(
            f"This course has no assignment named {name!r}: no notebook lies in "
            f"{config.folder(config.source_directory, name)}. It has: {', '.join(names) or 'none'}."
        )
    return [read_master(config, path) for path in master_paths(config, name)]


def load_assignment(course: Path, name: str) -> Assignment:
    config = read_config(course)
    config.require_supported()
    masters = read_masters(config, name)
    if faults := [fault for master in masters for fault in master.id_faults()]:
        raise AutograderError("\n".join(faults))
    templates, questions = build_templates(masters, config)
    extras = read_extras(config, name, masters)

    ours = course / "solutions" / name
    options = authored.read_config(ours / "assignment.toml")
    questions = authored.with_rules(questions, options, ours / "assignment.toml")
    questions = authored.with_rubrics(questions, ours / "rubric.toml")
    # nbgrader hands an editable file out as it is, so source/ seldom holds its solution.
    solved = extras.solved | {
        path: (ours / path).read_bytes() for path in editable(config, name) if (ours / path).is_file()
    }

    def variants(folder: str) -> tuple[Variant, ...]:
        return tuple(_with_questions(each, templates) for each in authored.read_variants(ours / folder, questions))

    return Assignment(
        name=name,
        title=options.title or name,
        templates=templates,
        questions=questions,
        files=extras.shared,
        reference={m.path.name: m.notebook([cell.solved(config) for cell in m.cells]) for m in masters} | solved,
        blank={m.path.name: m.notebook([cell.released(config) for cell in m.cells]) for m in masters},
        hidden_tests=extras.hidden,
        settings=replace(options.settings, time_limit=options.settings.time_limit or config.time_limit),
        editable=editable(config, name),
        mistakes=variants("mistakes"),
        alternatives=variants("alternatives"),
        secret_paths=(str(masters[0].path.parent.resolve()),),
    )


def _names(config: Config) -> list[str]:
    """Folders with a notebook in them, wherever `directory_structure` puts the assignment's name."""
    before, _, after = str(config.folder(config.source_directory, "\0")).partition("\0")
    folders = glob.glob(glob.escape(before) + "*" + glob.escape(after))
    names = (folder.removeprefix(before).removesuffix(after) for folder in folders)
    return sorted(name for name in names if Path(before + name + after).is_dir() and master_paths(config, name))


def _with_questions(variant: Variant, templates: tuple[Template, ...]) -> Variant:
    """Questions are named after test cells here, so a variant's are those whose answers define what it does."""
    if not variant.name.endswith(".py"):
        return variant
    redefined = _definitions(variant.content.decode(errors="replace"))
    cells = (cell for template in templates for cell in template.cells if cell.master != cell.source)
    questions = (cell.question for cell in cells if cell.role == "answer" and redefined & _definitions(cell.master))
    return replace(variant, questions=tuple(filter(None, dict.fromkeys(questions))))


def _definitions(source: str) -> set[str]:
    return set(re.findall(r"^(?:(?:async )?def |class |(?=\w+ *=))(\w+)", source, re.MULTILINE))
