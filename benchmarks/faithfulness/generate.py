"""Draws cases from the recipes in recipes/, where each file is a family.

A recipe is a table with a list of `tests`, a list of `solutions`, and the options for each `<slot>` in them. The table
`common` has slots for the whole file. An option may itself be a table, whose fields are written `<slot.field>`.
A slot that the test uses is drawn once for the case. The others are drawn anew for the reference and for the answer.

Nothing says which solution is right: a case is kept if its reference passes its test in plain Python.
"""

from __future__ import annotations

import ast
import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice, pairwise
from pathlib import Path
from random import Random
from textwrap import indent
from typing import Any

from benchmarks.faithfulness.cases import NEXT_CELL, Batch, Case, Format
from benchmarks.faithfulness.plain import plain_errors

_SLOT = re.compile(r"<([a-z_]+(?:\.[a-z_]+)?)>")
_ECHO = "\n\ndef $echo(x):\n    return x"
# Calls that come before the test proper, so that much data or many objects have crossed by then.
_BALLAST = ["$echo(np.zeros(40_000))", "$echo('x' * 300_000)", "earlier = [$echo([i]) for i in range(250)]"]


@dataclass(frozen=True)
class Recipe:
    family: str
    name: str
    options: dict[str, list[Any]]

    def draw(self, random: Random, number: int) -> Case:
        chosen: dict[str, Any] = {}
        test = self._expand("<tests>", chosen, random)
        reference, answer = (self._expand("<solutions>", dict(chosen), random) for _ in range(2))
        return Case(f"{self.family}.{self.name}.{number}", test, reference, answer)

    def _expand(self, code: str, chosen: dict[str, Any], random: Random) -> str:
        while slot := _SLOT.search(code):
            name, _, field = slot[1].partition(".")
            if name not in chosen:
                chosen[name] = random.choice(self.options[name])
            if slot[1] not in chosen:
                options = chosen[name][field]
                chosen[slot[1]] = random.choice(options) if isinstance(options, list) else options
            line = code[: slot.start()].rpartition("\n")[2]
            margin = " " * (len(line) - len(line.lstrip()))
            code = code[: slot.start()] + chosen[slot[1]].strip().replace("\n", f"\n{margin}") + code[slot.end() :]
        return code


def recipes(only: Collection[str] = ()) -> list[Recipe]:
    """All recipes, or those named in `only` as `family` or `family.recipe`."""
    found = []
    for path in sorted(Path(__file__).with_name("recipes").glob("*.toml")):
        tables = tomllib.loads(path.read_text())
        common = tables.pop("common", {})
        found += [Recipe(path.stem, name, common | table) for name, table in tables.items()]
    return [each for each in found if not only or each.family in only or f"{each.family}.{each.name}" in only]


def generate(seed: int, pairs: int, only: Collection[str] = ()) -> list[Case]:
    """Cases whose reference passes. Those of a smaller number of pairs are the first of a larger one."""
    drafts = _drafts(Random(seed), recipes(only))
    cases: list[Case] = []
    while len(cases) < pairs:
        cases += passed_by_reference(list(islice(drafts, min(3 * (pairs - len(cases)) + 10, 600))))
    return cases[:pairs]


def passed_by_reference(cases: list[Case]) -> list[Case]:
    for format in Format:
        fitting = [case for case in cases if case.fits(format)]
        errors = plain_errors(Batch.of([case.answered_by_reference() for case in fitting], format)) if fitting else []
        failed = {case for case, error in zip(fitting, errors, strict=True) if error}
        cases = [case for case in cases if case not in failed]
    return cases


def _drafts(random: Random, recipes: list[Recipe]) -> Iterator[Case]:
    """Without end, each recipe once in every round."""
    numbers = count()
    while True:
        for recipe in random.sample(recipes, len(recipes)):
            yield _vary(recipe.draw(random, next(numbers)), random)


def _vary(case: Case, random: Random) -> Case:
    """Changes that suit any test: it is repeated, follows much data, spans two cells, or lies in a helper."""
    if random.random() < 0.1:
        case = replace(case, test=f"for repeat in range(12):\n{indent(case.test, '    ')}")
    if random.random() < 0.15:
        test = f"{random.choice(_BALLAST)}\n{case.test}"
        case = replace(case, test=test, reference=case.reference + _ECHO, answer=case.answer + _ECHO)
    if random.random() < 0.25:
        case = replace(case, test=_in_two_cells(case.test, random))
    return replace(case, in_helper=random.random() < 0.2, hidden=random.random() < 0.7)


def _in_two_cells(test: str, random: Random) -> str:
    # A cell's last expression can stand for partial credit, so the first cell must not end in one.
    statements = ast.parse(test.replace("$", "")).body
    ends = [first.end_lineno for first, _ in pairwise(statements) if not isinstance(first, ast.Expr)]
    if not ends:
        return test
    lines, end = test.splitlines(), random.choice(ends)
    return "\n".join(lines[:end]) + NEXT_CELL + "\n".join(lines[end:])
