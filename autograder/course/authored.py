"""The files that an author keeps beside an assignment, in either format: settings, rubrics and known answers."""

from __future__ import annotations

import ast
import os
import tomllib
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from autograder.course.model import Files, Question, RubricItem, Rules, Settings, Variant
from autograder.errors import AutograderError
from autograder.results import parse_fraction

T = TypeVar("T")


class Config(Struct):
    """What assignment.toml says."""

    title: str = ""
    settings: Settings = Settings()
    rules: dict[str, Rules] = {}


class _Rubric(Struct, forbid_unknown_fields=True):
    answer: str = ""
    rubric: tuple[RubricItem, ...] = ()


def read_files(folder: Path) -> Files:
    """Every file below a folder, but for hidden ones, caches and virtual environments."""
    files = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        folders[:] = [name for name in folders if not Path(parent, name, "pyvenv.cfg").exists()]
        for path in (Path(parent, name) for name in names if name[0] != "."):
            files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return dict(sorted(files.items()))


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise AutograderError(f"{path} is not valid TOML in UTF-8: {error}. Mend it and run again.") from error


def _convert(table: object, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(table, kind, dec_hook=parse_fraction)
    except msgspec.ValidationError as error:
        keys = ", ".join(getattr(kind, "__struct_fields__", ()))
        raise AutograderError(f"{where}: {error}." + (f" The keys here are {keys}." if keys else "")) from error


def read_config(path: Path) -> Config:
    table = _read_toml(path)
    title = _convert(table.pop("title", ""), str, f"{path}, title")
    questions = _convert(table.pop("questions", {}), dict[str, Any], f"{path}, [questions]")
    rules = {name: _convert(entry, Rules, f"{path}, [questions.{name}]") for name, entry in questions.items()}
    return Config(title, _convert(table, Settings, str(path)), rules)


def _refuse_unknown(names: Iterable[str], known: Iterable[str], path: Path, what: str) -> None:
    if unknown := sorted(set(names) - set(known)):
        raise AutograderError(
            f"{path} names {', '.join(unknown)}, but the notebook has no such {what}. "
            f"It has: {', '.join(known) or 'none'}."
        )


def with_rules(questions: Iterable[Question], config: Config, path: Path) -> tuple[Question, ...]:
    by_name = {question.name: question for question in questions}
    _refuse_unknown(config.rules, by_name, path, "question")
    return tuple(replace(each, rules=config.rules.get(name, each.rules)) for name, each in by_name.items())


def with_rubrics(questions: Iterable[Question], path: Path) -> tuple[Question, ...]:
    by_name = {question.name: question for question in questions}
    rubrics = {name: _convert(entry, _Rubric, f"{path}, [{name}]") for name, entry in _read_toml(path).items()}
    _refuse_unknown(rubrics, [name for name, each in by_name.items() if each.manual], path, "written question")
    for name, entry in rubrics.items():
        question = by_name[name]
        if any(abs(item.points) > (question.points or Fraction()) for item in entry.rubric):
            raise AutograderError(f"{path}, [{name}]: an item is worth more than the question's {question.points}.")
        by_name[name] = replace(question, model_answer=entry.answer or question.model_answer, rubric=entry.rubric)
    return tuple(by_name.values())


def read_variants(folder: Path, questions: Iterable[Question]) -> tuple[Variant, ...]:
    """The known answers in mistakes/ or alternatives/."""
    names = [question.name for question in questions]
    paths = sorted([*folder.glob("*.py"), *folder.glob("*.ipynb")])
    return tuple(_read_variant(path, names) for path in paths if path.name[0] != ".")


def _read_variant(path: Path, questions: list[str]) -> Variant:
    content = path.read_bytes()
    if path.suffix != ".py":
        return Variant(path.name, content)
    try:
        module = ast.parse(content)
    except (SyntaxError, ValueError) as error:
        raise AutograderError(f"{path} is not valid Python: {error}. Mend it or remove it.") from error
    defined = {getattr(node, "name", None) for node in module.body}
    hint = " ".join((ast.get_docstring(module) or "").split())
    return Variant(path.name, content, hint, tuple(name for name in questions if name in defined))
