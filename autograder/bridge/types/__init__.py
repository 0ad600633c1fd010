"""The one table of types that cross by value. A library's rows are added when one of its values is first met."""

from __future__ import annotations

from importlib import import_module

from autograder.bridge.types import arrays, instances, standard
from autograder.bridge.types.rule import TypeRule

_OPTIONAL = {"pandas": "frames", "scipy": "sparse", "sympy": "symbolic", "torch": "tensors"}

BY_TYPE: dict[type, TypeRule] = {}
BY_TAG: dict[str, TypeRule] = {}


def _add(rules: list[TypeRule]) -> None:
    for rule in rules:
        BY_TAG[rule.tag] = rule
        BY_TYPE.update(dict.fromkeys(rule.types, rule))


def load_library(dotted_name: str) -> None:
    if module := _OPTIONAL.pop(dotted_name.partition(".")[0], None):
        _add(import_module(f"{__name__}.{module}").RULES)


def rule_for(cls: type) -> TypeRule | None:
    if cls not in BY_TYPE:
        load_library(str(cls.__module__))
    return BY_TYPE.get(cls)


def rule_tagged(tag: str) -> TypeRule:
    if tag not in BY_TAG:
        load_library(tag)
    return BY_TAG[tag]


_add(standard.RULES + arrays.RULES + instances.RULES)
