"""The parts of a call's arguments, and what is true of them. What holds in every call of the tests is an invariant."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from autograder.bridge.objects import is_tensor

Place = tuple[Any, ...]  # the way to a part: an action's name, an argument, and then fields or ITEM
ITEM, KEY, COUNT = "<item>", "<key>", "<count>"  # COUNT ends the place of one more than an array's largest number
_MAX_FIELDS = 4  # of a tuple that is a record
_MAX_LOOKED_AT = 60  # items of one list


class CaseAction(NamedTuple):
    """One request to the code. The first of a case calls a function or a class, and the rest use what that returned."""

    operation: str  # "call", "method", "getattr", "special", "binary", "str" or "repr"
    name: str
    arguments: dict[int | str, Any]  # by position, then by keyword


Case = list[CaseAction]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)


def as_grid(value: Any) -> Any:
    """The value as an array, if it is a rectangle of numbers, however it is held."""
    kind = type(value)
    if kind is list or (kind is tuple and len(value) > _MAX_FIELDS):
        rows: list[Any] = [row if is_number(row) else as_grid(row) if type(row) is list else None for row in value]
        is_grid = rows and all(row is not None and np.shape(row) == np.shape(rows[0]) for row in rows)
        value = np.array(rows) if is_grid else None
    elif is_tensor(value) or kind.__name__ == "Series":
        value = np.asarray(value)
    return value if type(value) is np.ndarray and value.dtype.kind in "biuf" else None


def fields_of(value: Any) -> dict[Any, Any] | None:
    """The parts of a short tuple, a table or a dict with values of several types, each of which has its own meaning."""
    kind = type(value)
    if kind.__name__ == "DataFrame":
        return {name: column.to_numpy() for name, column in value.items()}
    items = list(value.values()) if kind is dict else value if kind in (list, tuple) else []
    is_mixed = len({float if is_number(item) else type(item) for item in items if item is not None}) > 1
    if kind is dict:
        return value if is_mixed and all(type(key) is str for key in value) else None
    is_record = kind is tuple or (is_mixed and not any(type(item) is list for item in items))
    return dict(enumerate(value)) if is_record and len(value) <= _MAX_FIELDS else None


def items_of(value: Any) -> list[Any] | None:
    """Of a collection that is neither a grid nor a record."""
    if type(value) in (set, frozenset):
        return sorted(value, key=repr)
    if type(value) is np.ndarray or type(value).__name__ == "Series":
        return list(np.atleast_1d(value).tolist())
    return list(value) if type(value) in (list, tuple) else None


def parts(value: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    """The value and all that is in it. A grid comes as an array."""
    grid = as_grid(value)
    yield place, value if grid is None else grid
    if grid is not None:
        return
    if (fields := fields_of(value)) is not None:
        inner = list(fields.items())
    elif type(value) is dict:
        inner = [pair for key in list(value)[:_MAX_LOOKED_AT] for pair in ((KEY, key), (ITEM, value[key]))]
    else:
        inner = [(ITEM, item) for item in (items_of(value) or [])[:_MAX_LOOKED_AT]]
    for step, item in inner:
        yield from parts(item, (*place, step))


def _facts_of_range(low: float, high: float, *, whole: bool, has_zero: bool) -> dict[str, Any]:
    return {
        "whole": whole,
        "not negative": low >= 0,
        "positive": low > 0,
        "not positive": high <= 0,
        "not zero": not has_zero,
        "at most 1": max(high, -low) <= 1,
        "below 1": max(high, -low) < 1,
        "at most 100": high <= 100,
    }


def _facts_of_grid(array: Any) -> Iterator[str]:
    values = array[np.isfinite(array)].astype(float)
    if not values.size:
        return
    distinct = np.unique(values)
    low, high = distinct[0], distinct[-1]
    tests = _facts_of_range(low, high, whole=(values % 1 == 0).all(), has_zero=not values.all()) | {
        "varied": len(distinct) > 1,
        "distinct": len(distinct) == values.size and (array.ndim < 2 or array.dtype.kind != "f"),
        "every label": np.array_equal(distinct, np.arange(len(distinct))),
    }
    if array.ndim and values.size == array.size:
        array = values.reshape(array.shape)
        tests["rising"], tests["falling"] = (np.diff(array) >= 0).all(), (np.diff(array) <= 0).all()
        tests["shares"] = low >= 0 and (abs(array.sum(-1) - 1) < 1e-5).all()
        tests["log shares"] = high <= 0 and (abs(np.exp(array).sum(-1) - 1) < 1e-5).all()
        if array.ndim > 1:
            tests["shares by column"] = low >= 0 and (abs(array.sum(0) - 1) < 1e-5).all()
            tests["varied columns"] = np.ptp(array, axis=0).all()
        if array.ndim > 1 and array.size <= 20_000:
            tests["distinct rows"] = len({row.tobytes() for row in array}) == len(array)
            tests["full rank"] = np.all(np.linalg.matrix_rank(array) == min(array.shape[-2:]))
            tests["spread"] = array.ndim == 2 and np.linalg.matrix_rank(array - array.mean(0)) == array.shape[1]
            if array.shape[-1] == array.shape[-2] and np.allclose(array, array.swapaxes(-1, -2)):
                smallest = np.linalg.eigvalsh(array).min()
                tests |= {"symmetric": True, "semidefinite": smallest > -1e-8, "definite": smallest > 1e-8}
                tests["zero diagonal"] = not array.diagonal(0, -1, -2).any()
    yield from (fact for fact, holds in tests.items() if holds)


def _facts_of_graph(graph: dict[Any, Any]) -> Iterator[str]:
    with suppress(TypeError, CycleError):
        links = {node: set(others) for node, others in graph.items()}
        if all(node in links.get(other, ()) for node in links for other in links[node]):
            yield "symmetric"
        if all(node not in links[node] for node in links):
            yield "zero diagonal"
        TopologicalSorter(links).prepare()
        yield "acyclic"


def facts_of(value: Any) -> set[str]:
    """What is true of one part, in a few words each."""
    if type(value) is np.ndarray and value.dtype.kind in "biuf":
        return set(_facts_of_grid(value))
    if type(value) is tuple and len(value) > 1 and all(is_number(item) and abs(item) < 1e300 for item in value):
        return set(_facts_of_grid(np.array(value, float))) & {"rising", "shares", "distinct"}
    if type(value) is dict:
        return set(_facts_of_graph(value))
    if is_number(value):
        tests = _facts_of_range(value, value, whole=value % 1 == 0, has_zero=value == 0)
    elif isinstance(value, str):
        form = re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", value))
        tests = {"lower case": value == value.lower(), "upper case": value == value.upper(), f"like {form}": True}
    elif (items := items_of(value)) is not None:
        texts = list(map(str, items))
        tests = {"distinct": len(set(texts)) == len(texts), "rising": texts == sorted(texts)}
    else:
        return set()
    return {fact for fact, holds in tests.items() if holds}


class CaseLayout:
    """One case's parts by their place, and the whole numbers in it that may have to agree with each other."""

    def __init__(self, case: Case) -> None:
        self.parts: dict[Place, list[Any]] = defaultdict(list)
        self.sizes: dict[Place, set[Any]] = defaultdict(set)  # lengths, whose place ends in an axis, and numbers
        self.atoms: dict[Place, set[Any]] = defaultdict(set)  # texts and whole numbers
        for action in case:
            for key, argument in action.arguments.items():
                for place, part in parts(argument, (action.name, key)):
                    self._add(place, part)

    def _add(self, place: Place, part: Any) -> None:
        self.parts[place].append(part)
        if type(part) is np.ndarray and part.dtype.kind in "biuf":
            for axis, length in enumerate(part.shape):
                self.sizes[*place, (axis,)].add(length)
            if part.dtype.kind in "iu" and part.size:
                self.sizes[*place, COUNT].add(int(part.max()) + 1)
                self.atoms[place].update(np.unique(part).tolist())
        elif is_number(part):
            self.sizes[place].add(part)
        elif isinstance(part, str | list | tuple | dict | set | frozenset | np.ndarray):
            self.sizes[*place, (0,)].add(len(part))
        if isinstance(part, str | int | np.integer):
            self.atoms[place].add(part)

    def relation(self, first: Place, second: Place) -> set[str]:
        """Those of "=", "<" and "<=" that hold between two sizes."""
        ours, theirs = self.sizes[first], self.sizes[second]
        tests = {"=": len(ours) == 1 and ours == theirs, "<": max(ours) < min(theirs), "<=": max(ours) <= min(theirs)}
        return {sign for sign, holds in tests.items() if holds}


def is_length(place: Place) -> bool:
    return type(place[-1]) is tuple


def _may_bound(first: Place, second: Place) -> bool:
    """Whether it is likely to mean something that the first size is the smaller. Most such pairs are chance."""
    if is_length(first):
        return is_length(second) and first[:-1] == second[:-1]
    return second[-1] != COUNT and (first[-1] == COUNT or is_length(second) or first[:-1] == second[:-1])


def _are_disjoint(pair: tuple[Place, Place], layouts: Sequence[CaseLayout]) -> bool:
    """As the indices of a training set and a test set are."""
    found = [[layout.atoms[place] for place in pair] for layout in layouts if layout.atoms.keys() >= {*pair}]
    return any(min(map(len, each)) > 3 for each in found) and all(first.isdisjoint(second) for first, second in found)


def _formula(pair: tuple[Place, Place], layouts: Sequence[CaseLayout]) -> tuple[int, int] | None:
    """The factor and the addend that give the second length from the first, as for weights with one more for a bias."""
    sizes = ([layout.sizes[place] for place in pair] for layout in layouts if layout.sizes.keys() >= {*pair})
    points = {(min(first), min(second)) for first, second in sizes}
    for factor in (1, 2, 3) if len(points) > 1 else ():
        addends = {second - factor * first for first, second in points}
        if len(addends) == 1 and abs(addend := addends.pop()) <= 2:
            return factor, addend
    return None


class Invariants:
    """What holds in all of these cases."""

    def __init__(self, layouts: Sequence[CaseLayout]) -> None:
        self.facts: dict[Place, set[str]] = {}
        self.relations: dict[tuple[Place, Place], set[str]] = {}
        within: dict[tuple[Place, Place], bool] = {}
        for layout in layouts:
            for place, values in layout.parts.items():
                for facts in (facts_of(value) for value in values[:_MAX_LOOKED_AT] if _has_content(value)):
                    self.facts[place] = self.facts.get(place, facts) & facts
            for pair in permutations(list(layout.sizes)[:40], 2):
                signs = layout.relation(*pair) & ({"=", "<", "<="} if _may_bound(*pair) else {"="})
                self.relations[pair] = self.relations.get(pair, signs) & signs
            for first, second in permutations(list(layout.atoms)[:20], 2):
                within[first, second] = (
                    within.get((first, second), True) and layout.atoms[first] <= layout.atoms[second]
                )
        all_pairs = list(self.relations)
        self.relations = {pair: signs for pair, signs in self.relations.items() if signs}
        self.subsets = [pair for pair, holds in within.items() if holds]
        self.disjoint = [pair for pair in within if _are_disjoint(pair, layouts)]
        pairs = (pair for pair in all_pairs if all(map(is_length, pair)))
        self.formulas = {pair: formula for pair in pairs if (formula := _formula(pair, layouts))}

    def hold_for(self, layout: CaseLayout) -> bool:
        sizes, atoms = layout.sizes, layout.atoms
        return (
            all(signs <= layout.relation(*pair) for pair, signs in self.relations.items() if sizes.keys() >= {*pair})
            and all(atoms.get(first, set()).isdisjoint(atoms.get(second, ())) for first, second in self.disjoint)
            and all(atoms[first] <= atoms.get(second, set()) for first, second in self.subsets if first in atoms)
            and all(
                self.facts[place] <= facts_of(value)
                for place, values in layout.parts.items()
                for value in values
                if self.facts.get(place) and _has_content(value)
            )
        )


def _has_content(value: Any) -> bool:
    if type(value) is np.ndarray:
        return bool(value.size)
    return value is not None and not (hasattr(value, "__len__") and len(value) == 0)
