"""Makes up small cases that are built like those of the tests, and keep their invariants.

A case of the tests is only a model: it lends its structure, and every number and text in it is made anew.
"""

from __future__ import annotations

import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from random import Random
from typing import Any

import numpy as np

from autograder.bridge.objects import is_tensor
from autograder.examiner.examples.atoms import Numbers, PublicText, Texts
from autograder.examiner.examples.structure import (
    COUNT,
    ITEM,
    KEY,
    Case,
    CaseAction,
    CaseLayout,
    Invariants,
    Place,
    as_grid,
    facts_of,
    fields_of,
    is_length,
    is_number,
    items_of,
)

_MAX_MODELS = 120
_MAX_NUMBERS = 200  # in one array
_MAX_ACTIONS = 8


class _CannotImitate(Exception):
    """The model holds something for which no stand-in can be made."""


class Imitator:
    """Learns from `cases`, on each of which the reference gives a result."""

    def __init__(self, cases: Sequence[Case], public: PublicText) -> None:
        self._models = [(case, CaseLayout(case)) for case in cases[:: 1 + len(cases) // _MAX_MODELS]]
        self.invariants, self.public = Invariants([layout for _, layout in self._models]), public
        self.parts: dict[Place, list[Any]] = defaultdict(list)
        self.sizes: dict[Place, list[Any]] = defaultdict(list)
        for _, layout in self._models:
            for place, values in layout.parts.items():
                self.parts[place] += values
            for place, sizes in layout.sizes.items():
                self.sizes[place] += sizes
        self._facts_by_id: dict[int, tuple[Any, set[str]]] = {}
        self.numbers, self.texts = cache(self._numbers), cache(self._texts)

    def _numbers(self, place: Place) -> Numbers:
        return numbers_like(self.parts[place], self.public)

    def _texts(self, place: Place) -> Texts:
        return Texts([part for part in self.parts[place] if isinstance(part, str)], self.public)

    def facts_of_model(self, part: Any) -> set[str]:
        if id(part) not in self._facts_by_id:
            grid = as_grid(part)
            self._facts_by_id[id(part)] = part, facts_of(part if grid is None else grid)
        return self._facts_by_id[id(part)][1]

    def drafts(self, attempts: int) -> Iterator[Case]:
        """The same ones every time. Most attempts are tiny, and some are larger or have larger numbers."""
        random = Random(0)
        for attempt in range(attempts if self._models else 0):
            model, layout = random.choice(self._models)
            with suppress(_CannotImitate, TypeError, ValueError):  # the models may hold unlike things in one place
                yield _Draft(self, random, layout, growth=(0, 1, 1, 2, 2, 3, 5)[attempt % 7]).case(model)

    def is_valid(self, case: Case) -> bool:
        with np.errstate(all="ignore"):
            return self.invariants.hold_for(CaseLayout(case))


def numbers_like(parts: list[Any], public: PublicText) -> Numbers:
    grids = [part[np.isfinite(part)] for part in parts if type(part) is np.ndarray and part.dtype.kind in "biuf"]
    ends = [float(each) for grid in grids if grid.size for each in (grid.min(), grid.max(), *grid[:20])]
    return Numbers([*ends, *filter(is_number, parts)], public)


class _Draft:
    """One made-up case. `growth` is how far a length may lie above the least that it can be."""

    def __init__(self, source: Imitator, random: Random, model: CaseLayout, growth: int) -> None:
        self._source, self._random, self._model, self._growth = source, random, model, growth
        self._small = random.random() < 0.7
        self._follows_model = random.random() < 0.3  # in its range, and in its being sorted or symmetric, say
        self._drawn: dict[Place, list[Any]] = defaultdict(list)
        self._sizes: dict[Place, int] = {}
        single = {place: min(sizes) for place, sizes in model.sizes.items() if len(sizes) == 1}
        related = {place for pair in (*source.invariants.relations, *source.invariants.formulas) for place in pair}
        for place in sorted(single, key=single.__getitem__):
            if place in related and isinstance(single[place], int | np.integer):
                self._settle(place)

    def _settle(self, place: Place) -> None:
        """Choose a size that other sizes depend on. Those that must be smaller are settled first."""
        least, relations = 0, self._source.invariants.relations
        for other, size in self._sizes.items():
            signs = relations.get((other, place), set())
            if "=" in signs:
                self._sizes[place] = size
                return
            if formula := self._source.invariants.formulas.get((other, place)):
                self._sizes[place] = formula[0] * size + formula[1]
                return
            least = max(least, size + ("<" in signs)) if signs else least
        if is_length(place):
            self._sizes[place] = max(least, self._any_length(place))
        elif self._small and min(seen := self._source.sizes[place]) >= 0:
            low = max(least, math.ceil(min(*seen, 2)))
            self._sizes[place] = self._random.randint(low, max(low, int(min(max(seen), low + 1 + self._growth))))

    def _any_length(self, place: Place) -> int:
        seen = self._source.sizes[place] or [0]
        is_part_of_a_row = place[-1] != (0,) or ITEM in place
        if min(seen) == max(seen):  # it may be fixed, as for points in the plane or the twenty amino acids
            is_few, is_known = seen[0] <= 4, self._source.public.has_number(seen[0])
            if (is_few or is_known) if is_part_of_a_row else (is_few and len(seen) > 2):
                return int(seen[0])
        least = min(*seen, 2)
        return self._random.randint(least, least + self._growth + (least == 0))

    def _length(self, place: Place, axis: int = 0) -> int:
        place = (*place, (axis,))
        return self._sizes[place] if place in self._sizes else self._any_length(place)

    def case(self, model: Case) -> Case:
        """An action that repeats an earlier one may be left out."""
        kept: Case = []
        for action in model:
            is_repeat = any(action.name == earlier.name for earlier in kept)
            if not is_repeat or (len(kept) < _MAX_ACTIONS and self._random.random() < 0.6):
                kept.append(action)
        return [
            CaseAction(operation, name, {key: self._like(value, (name, key)) for key, value in arguments.items()})
            for operation, name, arguments in kept
        ]

    def _like(self, model: Any, place: Place) -> Any:
        kind = type(model)
        if model is None or kind in (bool, np.bool_):
            return model
        if is_number(model) or isinstance(model, str):
            self._drawn[place].append(atom := self._atom(model, place))
            return atom
        if (grid := as_grid(model)) is not None:
            return _held_like(model, self._grid(grid, place, self._facts(place, model)))
        if kind in (np.random.Generator, np.random.RandomState):
            return np.random.default_rng(0) if kind is np.random.Generator else np.random.RandomState(0)
        if (fields := fields_of(model)) is not None:
            return self._record(model, fields, place)
        if kind is dict:
            return self._mapping(model, place)
        if (items := items_of(model)) is None:
            raise _CannotImitate
        made = [self._like(self._random.choice(items), (*place, ITEM)) for _ in range(self._length(place)) if items]
        made = sorted(made, key=str) if "rising" in self._facts(place, model) else made
        return np.array(made, model.dtype if model.dtype == object else None) if kind is np.ndarray else kind(made)

    def _facts(self, place: Place, model: Any) -> set[str]:
        always = self._source.invariants.facts.get(place, set())
        return always | self._source.facts_of_model(model) if self._follows_model else always

    def _pool(self, place: Place) -> list[Any]:
        """What the place must choose from, as a key must from those of a dict."""
        others = (other for first, other in self._source.invariants.subsets if first == place)
        return next((self._drawn[other] for other in others if self._drawn[other]), [])

    def _atom(self, model: Any, place: Place) -> Any:
        random = self._random
        if place in self._sizes:
            return type(model)(self._sizes[place])
        if pool := [each for each in self._pool(place) if isinstance(each, str) == isinstance(model, str)]:
            return random.choice(pool)
        earlier = [each for drawn in self._drawn.values() for each in drawn if type(each) is type(model)]
        if isinstance(model, str):
            texts = self._source.texts(place)
            if earlier and not texts.are_options and (*place, (0,)) not in self._sizes and random.random() < 0.2:
                return random.choice(earlier)
            return texts.draw(random, str(model), self._length(place))
        if model != model or abs(model) == np.inf:
            return model
        is_whole = isinstance(model, int | np.integer) or "whole" in self._facts(place, model)
        return type(model)(self._source.numbers(place).draw(random, whole=is_whole, small=self._small))

    def _record(self, model: Any, fields: dict[Any, Any], place: Place) -> Any:
        if any(type(name) is str and not self._source.public.has_text(name) for name in fields):
            raise _CannotImitate
        made = {name: self._like(value, (*place, name)) for name, value in fields.items()}
        if type(model) is dict:
            return made
        if type(model) in (list, tuple):
            if "shares" in self._facts(place, model):
                return type(model)(self._shares(len(made), positive=True))
            return type(model)(sorted(made.values()) if "rising" in self._facts(place, model) else made.values())
        if len({len(column) for column in made.values()}) > 1:
            raise _CannotImitate
        return type(model)(made)

    def _mapping(self, model: dict[Any, Any], place: Place) -> dict[Any, Any]:
        if not model:
            return {}
        if all(type(key) is str and self._source.public.has_text(key) for key in model) and all(
            type(each) is dict and each.keys() == model.keys() for each in self._source.parts[place]
        ):
            keys = self._drawn[*place, KEY] = list(model)
        else:
            keys = [self._like(self._random.choice(list(model)), (*place, KEY)) for _ in range(self._length(place))]
        return {key: self._like(self._random.choice(list(model.values())), (*place, ITEM)) for key in keys}

    def _shares(self, length: int, positive: bool) -> list[float]:
        """Tenths that sum to one."""
        if positive and length > 10:
            raise _CannotImitate
        cuts = self._random.sample(range(1, 10), length - 1) if positive else self._random.choices(range(11), k=length)
        return [int(gap) / 10 for gap in np.diff([0, *sorted(cuts[: length - 1]), 10])]

    def _grid(self, model: Any, place: Place, facts: set[str]) -> Any:
        random = self._random
        shape = tuple(self._length(place, axis) for axis in range(model.ndim))
        size = int(np.prod(shape))
        if size > _MAX_NUMBERS:
            raise _CannotImitate
        if not size:
            return np.zeros(shape, model.dtype)
        is_whole = model.dtype.kind != "f" or "whole" in facts
        if "shares" in facts and is_whole:
            grid = np.eye(shape[-1])[random.choices(range(shape[-1]), k=size // shape[-1])]
        elif facts & {"shares", "log shares"}:
            is_positive = bool(facts & {"not zero", "log shares"})
            grid = np.array([self._shares(shape[-1], is_positive) for _ in range(size // shape[-1])])
            grid = grid if "shares" in facts else np.log(grid)
        elif "shares by column" in facts:
            grid = np.array([self._shares(shape[0], True) for _ in range(size // shape[0])]).T
        else:
            grid = np.array(self._numbers(model, place, size, facts, is_whole), float)
        grid = _arranged(grid.reshape(shape), facts)
        for odd in np.unique(model[~np.isfinite(model)]):
            grid.flat[random.randrange(size)] = odd
        grid = grid.astype(model.dtype)
        self._drawn[place] += grid.ravel().tolist() if model.dtype.kind in "iu" else []
        return grid

    def _numbers(self, model: Any, place: Place, size: int, facts: set[str], is_whole: bool) -> list[float]:
        random, source = self._random, self._source
        numbers = numbers_like([model], source.public) if self._follows_model else source.numbers(place)
        pool = [each for each in self._pool(place) if is_number(each)]
        count = self._sizes.get((*place, COUNT), size if {"every label", "distinct"} <= facts else 0)
        if count and numbers.low >= 0 and not pool:
            pool = list(range("positive" in facts, count))
        drawn: list[float] = pool[-1:] if count else []
        drawn = pool[:size] if "every label" in facts and count else drawn
        for _ in range(20 * size):
            number = random.choice(pool) if pool else numbers.draw(random, whole=is_whole, small=self._small)
            if not ((number == 0 and "not zero" in facts) or ("distinct" in facts and number in drawn)):
                drawn.append(number)
            if len(drawn) >= size:
                return random.sample(drawn[:size], size)
        raise _CannotImitate


def _arranged(grid: Any, facts: set[str]) -> Any:
    """The numbers, sorted or made symmetric as the facts ask."""
    if "symmetric" in facts and grid.ndim > 1 and grid.shape[-1] == grid.shape[-2]:
        identity = np.eye(grid.shape[-1])
        if "semidefinite" in facts:
            root = np.round(grid, int(abs(grid).max() < 1))
            return np.round(root @ root.swapaxes(-1, -2) + identity * ("definite" in facts), 8)
        grid = np.triu(grid) + np.triu(grid, 1).swapaxes(-1, -2)
        return grid * (1 - identity) + 0.0 if "zero diagonal" in facts else grid
    if grid.ndim and facts & {"rising", "falling"}:
        return np.sort(grid) if "rising" in facts else np.flip(np.sort(grid), -1).copy()
    return grid


def _held_like(model: Any, grid: Any) -> Any:
    if is_tensor(model):
        return sys.modules["torch"].from_numpy(grid)
    return grid if type(model) is np.ndarray else type(model)(grid.tolist())


def nudged(value: Any, random: Random, step: float) -> Any:
    """The value with each of its fractions a little different. Opposite steps break a tie in opposite ways."""
    if type(value) is CaseAction:
        return value._replace(arguments=nudged(value.arguments, random, step))
    if type(value) in (list, tuple):
        return type(value)(nudged(item, random, step) for item in value)
    if type(value) is dict:
        return {key: nudged(item, random, step) for key, item in value.items()}
    if isinstance(value, float):
        return value + step * random.uniform(-1, 1) * (abs(value) or 1)
    if type(value) is np.ndarray and value.dtype == float and value.size <= 10 * _MAX_NUMBERS:
        return np.array(nudged(value.tolist(), random, step)).reshape(value.shape)
    return value
