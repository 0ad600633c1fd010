"""Otter's settings, from a master's YAML or a zip's otter_config.json. Only those named here are kept: no token is."""

from __future__ import annotations

from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import Struct

from autograder.candidate.plan import Reseeding
from autograder.course.findings import listed
from autograder.errors import AutograderError
from autograder.pysource.lexical import python_text
from autograder.results import exact

T = TypeVar("T")

_HARMLESS_PLUGINS = ("otter.plugins.builtin.GmailNotifications",)
Plugins = list[str | dict[str, Any]]  # a name, or a name with its options


class GradingConfig(Struct):
    """The settings for grading: `generate` in a master, and otter_config.json in a zip."""

    seed: int | None = None
    seed_variable: str | None = None
    points_possible: float | None = None
    score_threshold: float | None = None
    assignment_name: str | int | None = None
    plugins: Plugins | None = None
    grade_from_log: bool = False
    show_hidden: bool = False
    lang: str = "python"

    @property
    def reseeding(self) -> Reseeding | None:
        return None if self.seed is None else Reseeding(self.seed, self.seed_variable or "")

    @property
    def pass_share(self) -> Fraction | None:
        return None if self.score_threshold is None else exact(self.score_threshold)

    def require_supported(self, place: object) -> None:
        """Raise an error that names each setting which would change grades in a way that we cannot follow."""
        if self.lang.lower() != "python":
            raise AutograderError(
                f"{place} is written in {self.lang}, and autograder runs only Python. Keep it in Otter."
            )
        names = [name for plugin in self.plugins or () for name in ([plugin] if isinstance(plugin, str) else plugin)]
        found = [f"the plugin {name}" for name in names if name not in _HARMLESS_PLUGINS]
        if found := found + ["the setting grade_from_log"] * self.grade_from_log:
            raise AutograderError(
                f"{place} uses {listed(found)}, which can change grades and which autograder does not support.",
                "Take that out of the configuration, or grade this assignment with Otter.",
            )


class SeedVariable(Struct):
    """A variable that has one value for students and another in grading."""

    variable: str | None = None
    autograder_value: int | None = None
    student_value: int | None = None


class TestOptions(Struct):
    __test__ = False

    ok_format: bool = True


class ExportCell(Struct):
    """The options of the closing cell with which students zip their work."""

    instructions: str | None = ""
    pdf: bool = True
    filtering: bool = True
    force_save: bool = False
    run_tests: bool = True
    ignore_log: bool = False
    files: list[str] = []


class MasterConfig(Struct):
    """A master's ASSIGNMENT CONFIG."""

    name: str | int | None = None
    config_file: str | None = None
    files: list[str] = []
    autograder_files: list[str] = []
    student_files: list[str] = []
    seed: SeedVariable | int | None = None  # older masters give the number alone
    generate: GradingConfig | bool = True
    plugins: Plugins = []
    tests: TestOptions | None = None
    init_cell: bool = True
    check_all_cell: bool = False
    export_cell: ExportCell | bool = True
    show_question_points: bool = False
    strip_solutions_from_all_cells: bool = False
    runs_on: str = "default"
    requirements: Any = None  # a file or a list; only a bundle reads this and the next, so no value stops grading
    environment: Any = None

    @property
    def has_doctests(self) -> bool:
        return self.tests is None or self.tests.ok_format

    @property
    def export(self) -> ExportCell | None:
        return ExportCell() if self.export_cell is True else self.export_cell or None

    @property
    def grading(self) -> GradingConfig:
        """What Otter would write into the zip."""
        config = self.generate if isinstance(self.generate, GradingConfig) else GradingConfig()
        changes: dict[str, Any] = {"plugins": [*self.plugins, *(config.plugins or ())]}
        if self.name:
            changes["assignment_name"] = self.name
        if isinstance(self.seed, SeedVariable) and self.seed.variable:
            changes |= {"seed": self.seed.autograder_value, "seed_variable": self.seed.variable}
        elif isinstance(self.seed, int):
            changes["seed"] = self.seed
        return msgspec.structs.replace(config, **changes)


def read_yaml(text: str, place: object) -> dict[str, Any]:
    """The settings in a cell or file. An error does not quote the text, which may hold a token."""
    try:
        table = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = f", near line {mark.line + 1}" if mark else ""
        raise AutograderError(f"{place}: it is not valid YAML{line}. Write each setting as `key: value`.") from None
    if not isinstance(table, dict):
        raise AutograderError(f"{place}: it should hold settings. Write each as `key: value`, with the space.")
    return table


def converted(table: Any, kind: type[T], place: object) -> T:
    """The keys that `kind` knows. One without a value counts as absent."""
    given = {key: value for key, value in table.items() if value is not None} if isinstance(table, dict) else table
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise AutograderError(f"{place}: {str(error).replace('`$.', '`')}. Correct that setting.") from None


def with_shared_settings(table: dict[str, Any], master: Path) -> dict[str, Any]:
    """A master's settings, laid over those of its `config_file`."""
    if not table.get("config_file"):
        return table
    path = master.parent / str(table["config_file"])
    if not path.is_file():
        raise AutograderError(f"{master} names {path} as its config_file, but there is no such file. Put it back.")
    return dict(_merged(read_yaml(python_text(path.read_bytes()), path), table))


def _merged(shared: Any, own: Any) -> Any:
    if not (isinstance(shared, dict) and isinstance(own, dict)):
        return own
    return shared | {key: _merged(shared.get(key), value) for key, value in own.items()}
