"""Otter's test cases, from a master's test cells or a zip's test files, and its rules for their points."""

from __future__ import annotations

import ast
import doctest
import re
from fractions import Fraction
from textwrap import dedent, indent
from typing import Any

from msgspec import Struct

from autograder.course.model import Case
from autograder.course.notebooks import RawCell
from autograder.course.otter.config import converted, read_yaml
from autograder.errors import AutograderError
from autograder.results import exact, format_points

# A total, a list with the points of each case, or {"each": n}.
Points = float | list[float | None] | dict[str, float] | None

CONFIG_START = re.compile(r"""(?:\w\s*=\s*)?["']{1,3}\s*#\s*BEGIN\s*TEST\s*CONFIG""", re.IGNORECASE)
_CONFIG = re.compile(
    rf"""{CONFIG_START.pattern}[^\n]*\n(.*?)^["']{{1,3}};?\s*#\s*END\s*TEST\s*CONFIG[^\n]*""",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_ROUNDING = Fraction(1, 10**9)  # as between 1 and three times 0.3333333333333334


class OtterCase(Struct):
    """A case as its author wrote it."""

    code: str = ""
    function: str = ""  # see `Case`
    hidden: bool = False
    points: float | None = None
    name: str | int | None = None
    success_message: str | None = None
    failure_message: str | None = None
    place: str = ""


class OtterQuestion(Struct):
    """A question's settings and cases."""

    name: str
    points: Points = None
    manual: bool = False
    all_or_nothing: bool = False
    check_cell: bool = True
    export: bool = False
    cases: list[OtterCase] = []
    place: str = ""

    def case_points(self) -> list[Fraction]:
        """What each case is worth."""
        total: Points = self.points
        stated = [case.points for case in self.cases]
        if isinstance(total, list):
            if len(total) != len(stated):
                counts = f"{len(total)} points for {len(stated)} test cases"
                raise AutograderError(f"{self.place}: {self.name} lists {counts}. List one for each.")
            stated = total
            total = None
        given = sum((exact(points) for points in stated if points is not None), Fraction())
        if isinstance(total, dict):
            rest = exact(total.get("each", 1)) * len(stated) - given
        else:
            rest = Fraction(not any(stated)) if total is None else exact(total) - given
        if rest < -_ROUNDING:
            raise AutograderError(
                f"{self.place}: the cases of {self.name} state {format_points(given)} points, which is more than its "
                f"{format_points(given + rest)}. Raise its `points`, or leave that out."
            )
        return [max(rest, Fraction()) / stated.count(None) if each is None else exact(each) for each in stated]

    @property
    def total(self) -> Fraction:
        if self.cases:
            return sum(self.case_points(), Fraction())
        return exact(self.points) if isinstance(self.points, float) else Fraction()

    def checks(self, cell: str, scale: Fraction, shows_hidden: bool) -> list[Case]:
        """Its cases in the form that the examiner runs, at the template's cell of this id."""
        found = []
        for number, (case, points) in enumerate(zip(self.cases, self.case_points(), strict=True), 1):
            id = f"{self.name} - {number}"
            description = str(case.name or f"{'Hidden' if case.hidden else 'Public'} case {number} of {self.name}")
            code = case.code if case.function else dedent(case.code)
            is_shown = shows_hidden or not case.hidden
            messages = [(text or "") * is_shown for text in (case.failure_message, case.success_message)]
            found.append(
                Case(id, self.name, cell, points * scale, description, code, case.function, case.hidden, *messages)
            )
        return found

    @property
    def python(self) -> str:
        """The code of all its cases, without the expected text."""
        return "\n".join(map(_python, self.cases))


def _python(case: OtterCase) -> str:
    if case.function:
        return case.code
    try:
        return "".join(example.source for example in doctest.DocTestParser().get_examples(dedent(case.code), "it"))
    except ValueError as error:
        raise AutograderError(f"{case.place}: it is not a valid doctest: {error}. Correct it.") from None


def read_question(table: dict[str, Any], place: str) -> OtterQuestion:
    if table.get("name") is None:
        raise AutograderError(f"{place}: the question has no name. Add a line such as `name: q1`.")
    return converted(table | {"name": str(table["name"]), "cases": [], "place": place}, OtterQuestion, place)


def read_test_cell(cell: RawCell, place: str, is_doctest: bool) -> OtterCase:
    """One test cell of a master. A doctest expects the output that was saved with the cell."""
    source = cell.source
    table: dict[str, Any] = {"hidden": bool(re.match(r"(?i)[ \t]*#.*\bhidden\b", source))}
    if config := _CONFIG.match(source):
        table, source = table | read_yaml(config[1], place), source[config.end() :]
    body = _parsed(source, place).body
    if is_doctest:
        examples = (">>> " + indent(ast.unparse(each), "... ", lambda line: True)[4:] for each in body)
        code, function = "\n".join([*examples, "".join(map(_output_text, cell.outputs))]), ""
    elif body and isinstance(body[0], ast.FunctionDef) and len(body) <= 2:
        code, function = ast.unparse(body[0]), body[0].name
    else:
        raise AutograderError(
            f"{place}: with `ok_format: false`, a test is one function and its call. Remove the rest."
        )
    return _case(table, code, function, place)


def _case(table: dict[str, Any], code: str, function: str, place: str) -> OtterCase:
    texts = {key: str(table[key]) for key in ("name", "success_message", "failure_message") if table.get(key)}
    return converted(table | texts | {"code": code, "function": function, "place": place}, OtterCase, place)


def _output_text(output: dict[str, Any]) -> str:
    if output.get("name") == "stderr":  # a warning, which a doctest never sees
        return ""
    return "".join(output.get("text") or (output.get("data") or {}).get("text/plain") or "")


def _parsed(source: str, place: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise AutograderError(f"{place}: the test is not valid Python: {error.args[0]}. Correct it.") from None


def read_test_file(source: str, place: str) -> OtterQuestion:
    """One of the files in a zip's tests/, in either format."""
    module = _parsed(source, place)
    try:
        if any(map(_case_decorator, module.body)):
            return _read_functions(module, place)
        exec(compile(module, place, "exec"), names := dict[str, Any]())  # the instructor's own file, as Otter reads it
        return _read_doctests(names["test"], place) if "test" in names else read_question(names, place)
    except AutograderError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise AutograderError(f"{place}: it is not a test file of Otter's ({cause}). Make the zip again.") from None


def _read_doctests(test: dict[str, Any], place: str) -> OtterQuestion:
    question, suites = read_question(test, place), test["suites"]
    if len(suites) != 1 or suites[0].get("setup", "").strip() or suites[0].get("teardown", "").strip():
        raise AutograderError(f"{place}: Otter takes one suite, with no setup or teardown. Move that into the cases.")
    for number, case in enumerate(suites[0]["cases"], 1):
        question.cases.append(_case({"hidden": True} | case, case["code"], "", f"{place}, case {number}"))
    return question


def _case_decorator(node: ast.stmt) -> ast.Call | None:
    calls = (each for each in getattr(node, "decorator_list", ()) if isinstance(each, ast.Call))
    return next((call for call in calls if ast.unparse(call.func).rpartition(".")[2] == "test_case"), None)


def _read_functions(module: ast.Module, place: str) -> OtterQuestion:
    """Each case is its function, after the file's other statements. Only the settings are evaluated here."""
    others = [node for node in module.body if not _case_decorator(node) and not _imports_otter(node)]
    assigned = {ast.unparse(node.targets[0]): node.value for node in others if isinstance(node, ast.Assign)}

    class Values(dict[str, Any]):
        def __missing__(self, name: str) -> Any:
            return value_of(assigned[name])

    def value_of(node: ast.expr) -> Any:
        return eval(ast.unparse(node), {}, Values())

    settings = [key for key in ("name", "points", "all_or_nothing") if key in assigned]
    question = read_question({key: value_of(assigned[key]) for key in settings}, place)
    for node in module.body:
        if isinstance(node, ast.FunctionDef) and (call := _case_decorator(node)):
            keys = ("name", "points", "hidden", "success_message", "failure_message")
            table = dict(zip(keys, map(value_of, call.args), strict=False))
            table |= {str(keyword.arg): value_of(keyword.value) for keyword in call.keywords}
            node.decorator_list.remove(call)
            code = "\n".join(map(ast.unparse, [*others, node]))
            question.cases.append(_case(table, code, node.name, f"{place}, line {node.lineno}"))
    return question


def _imports_otter(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] == "otter"
