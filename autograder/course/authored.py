"""The files that an author keeps beside an assignment, of any kind: settings, rubrics and known answers.

Readers add what is wrong to `errors`, leave that part out, and go on.
"""

from __future__ import annotations

import ast
import os
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from autograder.course.findings import suggest
from autograder.course.model import Files, Question, RubricItem, Rules, Settings, Variant
from autograder.pysource.lexical import bindings, python_text
from autograder.results import parse_fraction

T = TypeVar("T", bound=Struct)

CONFIG, RUBRIC, EQUIVALENTS = "assignment.toml", "rubric.toml", "equivalent.toml"
MISTAKES, ALTERNATIVES = "mistakes", "alternatives"
REFERENCES = ("reference.py", "reference.ipynb")


class Config(Struct):
    """What assignment.toml says."""

    title: str = ""
    settings: Settings = Settings()
    rules: dict[str, Rules] = {}


class _Heading(Struct):
    title: str = ""
    questions: dict[str, Any] = {}


class _Rubric(Struct):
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


def read_secret_files(solutions: Path, errors: list[str]) -> Files:
    """The solved files, tests and hidden data in solutions/<name>/."""
    files = read_files(solutions)
    if CONFIG in files:
        place = f"assignments/{solutions.name}/{CONFIG}"
        errors.append(f"{solutions / CONFIG}: settings are not read here. Move them to {place}.")
    others = (RUBRIC, EQUIVALENTS, MISTAKES, ALTERNATIVES)
    return {path: data for path, data in files.items() if path.partition("/")[0] not in others}


def unsolved(hand_in: Iterable[str], secret: Files, solutions: Path) -> list[str]:
    """An error for each file to hand in of which the reference has no version."""
    why = "it is missing, though `hand_in` lists it. The reference needs its own version, to prove the tests."
    return [f"{solutions / path}: {why}" for path in hand_in if path not in secret]


def stray_gradebooks(folder: Path) -> list[str]:
    """An error for each gradebook among the files that students get."""
    why = f"students would get this gradebook with the release. Move it out of {folder}."
    return [f"{path}: {why}" for path in folder.rglob("grades.db*")]


def read_toml(path: Path, errors: list[str]) -> dict[str, Any]:
    """The file's tables. A file that is missing or cannot be read gives none."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except UnicodeDecodeError:
        errors.append(f"{path}: it is not in UTF-8, as TOML must be. Save it as UTF-8.")
    except (ValueError, RecursionError) as error:
        advice = "Text needs straight quotes, and text with backslashes needs single ones."
        errors.append(f"{path}: it is not valid TOML: {error}. {advice}")
    return {}


@cache
def _fields(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def read_table(table: object, kind: type[T], where: str, errors: list[str], also: Iterable[str] = ()) -> T:
    """Every field of `kind` needs a default. `also` are keys that are read elsewhere."""
    fields, good = kind.__struct_fields__, {}
    if not isinstance(table, dict):
        errors.append(f"{where}: it should be a table with the keys {', '.join(fields)}.")
        return kind()
    for key, value in table.items():
        if key not in fields:
            errors.append(f"{where}: there is no key {key} here. {suggest(key, [*also, *fields])}")
            continue
        try:
            good[key] = msgspec.convert(value, _fields(kind)[key], dec_hook=parse_fraction)
        except (msgspec.ValidationError, ZeroDivisionError) as error:
            errors.append(f"{where}: {key} has a wrong value. {str(error).replace('`$', f'`{key}')}.")
    return kind(**good)


def read_config(path: Path, errors: list[str]) -> Config:
    """Read assignment.toml. Without the file, every setting has its default."""
    table, keys = read_toml(path, errors), _Heading.__struct_fields__
    heading = read_table({key: table.pop(key) for key in keys if key in table}, _Heading, str(path), errors)
    settings = read_table(table, Settings, str(path), errors, also=keys)
    forbid, preload = (_dotted(names, str(path), errors) for names in (settings.forbid, settings.preload))
    rules = {}
    for name, entry in heading.questions.items():
        own = read_table(entry, Rules, f"{path}, [questions.{name}]", errors)
        rules[name] = replace(own, forbid=_dotted(own.forbid, f"{path}, [questions.{name}]", errors))
    return Config(heading.title, replace(settings, forbid=forbid, preload=preload), rules)


def _dotted(names: tuple[str, ...], where: str, errors: list[str]) -> tuple[str, ...]:
    advice = 'Write each like "sklearn.metrics" or "numpy.mean", in quotes of its own.'
    odd = [name for name in names if not all(map(str.isidentifier, name.split(".")))]
    errors += (f"{where}: {name!r} is not the name of a module or function. {advice}" for name in odd)
    return tuple(name for name in names if name not in odd)


def with_rules(questions: Iterable[Question], config: Config, path: Path, errors: list[str]) -> tuple[Question, ...]:
    by_name = {question.name: question for question in questions}
    for name in (name for name in config.rules if name not in by_name):
        errors.append(f"{path}, [questions.{name}]: the notebook has no such question. {suggest(name, by_name)}")
    return tuple(replace(each, rules=config.rules.get(name, each.rules)) for name, each in by_name.items())


def with_rubrics(questions: Iterable[Question], path: Path, errors: list[str]) -> tuple[Question, ...]:
    """The questions, with the model answers and rubric items from the file at `path`."""
    by_name = {question.name: question for question in questions}
    written = [name for name, question in by_name.items() if question.manual]
    for name, table in read_toml(path, errors).items():
        if name not in written:
            errors.append(f"{path}, [{name}]: the notebook has no such written question. {suggest(name, written)}")
            continue
        question, entry = by_name[name], read_table(table, _Rubric, f"{path}, [{name}]", errors)
        if question.points is not None and any(abs(item.points) > question.points for item in entry.rubric):
            errors.append(f"{path}, [{name}]: an item is worth more than the question's {question.points}.")
        by_name[name] = replace(question, model_answer=entry.answer or question.model_answer, rubric=entry.rubric)
    return tuple(by_name.values())


def read_python(content: bytes, path: Path, errors: list[str]) -> ast.Module | None:
    """Parse an author's Python file, or report why that fails and return None."""
    try:
        return ast.parse(python_text(content), path)
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        cause = "it is not saved as UTF-8" if b"\0" in content else error.args[0]
        errors.append(f"{path}{line}: it is not valid Python: {cause}.")
        return None


def read_variants(folder: Path, questions: Iterable[Question], errors: list[str]) -> tuple[Variant, ...]:
    """The known answers in mistakes/ or alternatives/."""
    variants, answers = [], {question.name: set(question.names) for question in questions if question.names}
    for path in sorted(path for path in folder.glob("[!.]*") if path.suffix in (".py", ".ipynb")):
        content = path.read_bytes()
        if path.suffix == ".ipynb":
            variants.append(Variant(path.name, content))
        elif module := read_python(content, path, errors):
            defined = bindings(python_text(content))
            # A constant or a helper of the same name as another answer's does not make this one of its variants.
            own = [name for name in answers if name in defined] or [q for q in answers if answers[q] & defined]
            hint = " ".join((ast.get_docstring(module) or "").split())
            variants.append(Variant(path.name, content, hint, tuple(own)))
    return tuple(variants)
