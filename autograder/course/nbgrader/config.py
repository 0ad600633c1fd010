"""What `nbgrader_config.py` says, read without nbgrader."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from autograder.course.nbgrader.regions import Markers
from autograder.errors import AutograderError

CONFIG_FILES = ("nbgrader_config.py", "nbgrader_config.json")
_STRUCTURE = "{nbgrader_step}/{student_id}/{assignment_id}"
_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
_SECONDS_WITHOUT_LIMIT = 600.0  # an endless loop must still end
_EXECUTE = "Execute ExecutePreprocessor NotebookClient"
_AUTOGRADE = "Autograde BaseConverter"


class NbgraderConfig(Struct, frozen=True):
    """The options of an nbgrader course that matter here."""

    root: Path
    structure: str
    source_directory: str
    submitted_directory: str
    release_directory: str
    db_url: str
    notebooks: str  # a glob, without the suffix
    ignore: list[str]
    include: list[str]
    max_file_kb: float
    header: str
    footer: str
    code_stub: str
    text_stub: str
    solution: Markers
    hidden_tests: Markers
    mark_scheme: Markers
    autotest_file: str
    autotest_word: str
    hashed_word: str
    time_limit: float
    skip_tag: str
    editable: dict[str, list[str]]  # by assignment
    zero_when_late: bool
    timezone: str
    unsupported: list[str]  # options that would change grades, each with what to do about it

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        return self.root / self.structure.format(nbgrader_step=step, student_id=student, assignment_id=assignment)

    def step_folder(self, step: str) -> Path:
        """The folder that holds `<student>/<assignment>/`."""
        if not self.structure.endswith("/{student_id}/{assignment_id}"):
            raise AutograderError(
                f"{CONFIG_FILES[0]} sets CourseDirectory.directory_structure to {self.structure!r}, so there is no one "
                f"{step!r} folder with <student>/<assignment>/ in it. Name the folder to use on the command line."
            )
        return self.folder(step, ".")

    def require_supported(self) -> None:
        """Refuse a course whose grades would differ from nbgrader's because of an option."""
        if self.unsupported:
            raise AutograderError(
                f"{CONFIG_FILES[0]} has options that can change grades and that autograder does not support:\n"
                + "".join(f"  {option}\n" for option in self.unsupported)
                + 'To grade without one, remove it or add `c.SealedAutograder.ignore_options = ["Its.name"]`.'
            )


def load_options(course: Path) -> Any:
    """The traitlets `Config` of the course's own files over the machine's, as nbgrader would read them."""
    from jupyter_core.paths import jupyter_config_path
    from traitlets.config import loader

    options, course = loader.Config(), course.resolve()
    for folder in [*map(Path, reversed(jupyter_config_path())), course]:
        for name, reader in zip(CONFIG_FILES, (loader.PyFileConfigLoader, loader.JSONFileConfigLoader), strict=True):
            if not os.path.isfile(folder / name):
                continue
            sys.path.insert(0, str(course))  # plugins lie beside the file
            try:
                with chdir(course), redirect_stdout(sys.stderr):
                    options.merge(reader(name, path=str(folder)).load_config())
            except (Exception, SystemExit) as error:
                raise AutograderError(f"{folder / name} does not run ({error!r}). Mend it, and try again.") from None
            finally:
                sys.path.remove(str(course))
    return options


def read_config(course: Path) -> NbgraderConfig:
    """The course's options, with nbgrader's defaults for those that it does not set."""
    options = load_options(course)

    def get(sections: str, name: str, default: Any, kind: Any = None) -> Any:
        """The first section that sets the option wins: subclasses come before their bases, old names last."""
        for section in sections.split():
            for scope in (options["Autograde"], options["GenerateAssignment"], options):
                if section in scope and name in scope[section]:
                    value = scope[section][name]
                    if hasattr(value, "get_value"):  # `c.CourseDirectory.ignore.append(...)`
                        value = value.get_value(default)
                    try:
                        return msgspec.convert(value, kind or type(default))
                    except msgspec.ValidationError as error:
                        raise AutograderError(f"{CONFIG_FILES[0]}: mend {section}.{name}. {error}.") from None
        return default

    def directory(name: str, default: Any) -> Any:
        return get("CourseDirectory NbGrader", name, default)

    def markers(section: str, option: str, words: str) -> Markers:
        begin, end = (
            get(section, f"{edge}_{option}_delimeter", f"{edge.upper()} {words}") for edge in ("begin", "end")
        )
        return Markers(begin, end, get(section, "enforce_metadata", True))

    source = directory("source_directory", "source")
    # A course that was copied from its server still names the folder that it had there.
    root = course if (course / source).is_dir() else course / directory("root", "")
    stub = get("ClearSolutions", "code_stub", {}, str | dict[str, str])
    timeout = get(_EXECUTE, "timeout", 30, float | None)
    return NbgraderConfig(
        root=root,
        structure=directory("directory_structure", _STRUCTURE).replace("\\", "/").rstrip("/"),
        source_directory=source,
        submitted_directory=directory("submitted_directory", "submitted"),
        release_directory=directory("release_directory", "release"),
        db_url=directory("db_url", f"sqlite:///{root.resolve() / 'gradebook.db'}"),
        notebooks=directory("notebook_id", "*"),
        ignore=directory("ignore", [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]),
        include=directory("include", ["*"]),
        max_file_kb=directory("max_file_size", 100_000.0),
        header=get("IncludeHeaderFooter", "header", ""),
        footer=get("IncludeHeaderFooter", "footer", ""),
        code_stub=stub if isinstance(stub, str) else stub.get("python", _STUB),
        text_stub=get("ClearSolutions", "text_stub", "YOUR ANSWER HERE"),
        solution=markers("ClearSolutions", "solution", "SOLUTION"),
        hidden_tests=markers("ClearHiddenTests", "test", "HIDDEN TESTS"),
        mark_scheme=markers("ClearMarkScheme", "mark_scheme", "MARK SCHEME"),
        autotest_file=get("InstantiateTests", "autotest_filename", "autotests.yml"),
        autotest_word=get("InstantiateTests", "autotest_delimiter", "AUTOTEST"),
        hashed_word=get("InstantiateTests", "hashed_delimiter", "HASHED"),
        time_limit=float(timeout) if timeout and timeout > 0 else _SECONDS_WITHOUT_LIMIT,
        skip_tag=get(_EXECUTE, "skip_cells_with_tag", "skip-execution"),
        editable=get("Autograde", "exclude_overwriting", {}, dict[str, list[str]]),
        zero_when_late=get("LateSubmissionPlugin", "penalty_method", "none") == "zero",
        timezone=get("Exchange", "timezone", "UTC"),
        unsupported=_unsupported(get),
    )


def _is_stock(value: Any) -> bool:
    """Whether a class or its dotted name, or each in a list of them, is one that comes with nbgrader."""
    if isinstance(value, list | tuple):
        return all(map(_is_stock, value))
    return (value if isinstance(value, str) else value.__module__).startswith(("nbgrader.", "nbconvert."))


def _never(value: Any) -> bool:
    return False


# Sections, option, which of its values do no harm, and the way on.
_GRADE_CHANGING: list[tuple[str, str, Callable[[Any], bool], str]] = [
    ("AssignLatePenalties", "plugin_class", _is_stock, "write the late policy in autograder's settings instead"),
    ("LateSubmissionPlugin", "penalty_method", lambda method: method in ("none", "zero"), "use 'none' or 'zero'"),
    (_EXECUTE, "timeout_func", _never, "give a question its time_limit in solutions/<name>/assignment.toml"),
    (_EXECUTE, "extra_arguments", lambda given: all("HistoryManager" in one for one in given), "no kernel is started"),
    (_EXECUTE, "kernel_manager_class", _never, "no kernel is started"),
    ("Autograde", "sanitize_preprocessors", _is_stock, "preprocessors of your own are not run"),
    ("Autograde", "autograde_preprocessors", _is_stock, "preprocessors of your own are not run"),
    ("GenerateAssignment Assign", "preprocessors", _is_stock, "preprocessors of your own are not run"),
    (_AUTOGRADE, "pre_convert_hook", _never, "run the hook yourself before grading"),
    (_AUTOGRADE, "post_convert_hook", _never, "run the hook yourself after grading"),
    ("InstantiateTests", "sanitizers", _never, "AUTOTEST values are read as Python prints them"),
    ("CourseDirectory", "student_id", lambda glob: glob == "*", "choose students with --student"),
    ("CourseDirectory", "student_id_exclude", _never, "excuse those students, or move their folders"),
]


def _unsupported(get: Callable[..., Any]) -> list[str]:
    waived = get("SealedAutograder", "ignore_options", [])
    return [
        f"{section}.{name}: {advice}"
        for sections, name, harmless, advice in _GRADE_CHANGING
        for section in sections.split()
        if (value := get(section, name, [], Any)) and not harmless(value) and f"{section}.{name}" not in waived
    ]
