"""The mutable objects that both sides hold. Each side has a copy, and every message carries what has changed.

An object stays shared until one side holds no reference to it any more, after which nothing could tell the copies
apart. Most arguments and results are dropped at once, so most messages have nothing to look through.
"""

from __future__ import annotations

import math
from bisect import bisect, insort
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import is_
from sys import getrefcount
from typing import Any

import numpy

from autograder.bridge.types.rule import TypeRule
from autograder.bridge.views import address, lowest_address, place_in

UNFINISHED = object()
_MAPPINGS = frozenset({dict, defaultdict, Counter, OrderedDict})
_COLLECTIONS = _MAPPINGS | {list, set, deque}
_UNREFERENCED = getrefcount({0: []}[0]) + 1  # the count of an object that only a table holds


def _same(now: Iterable[Any], before: Iterable[Any]) -> bool:
    """Whether the collections hold the very same objects. No Python code runs for an item, so it is quick."""
    now = list(now)
    return list(map(len, now)) == list(map(len, before)) and all(map(is_, chain(*now), chain(*before)))


class Nans(dict[int, float]):
    """The NaN objects that both sides know, by number. A NaN equals nothing, so containers go by its identity."""

    def __init__(self) -> None:
        self.numbers: dict[int, int] = {}  # by id
        self.note(0, math.nan)
        self.note(1, numpy.nan)

    def note(self, number: int, value: float) -> None:
        self[number], self.numbers[id(value)] = value, number


class SharedObjects:
    """Both sides give the objects the same numbers. `digest` sums up the state of one that is no plain collection."""

    def __init__(self, digest: Callable[[SharedObjects, Any, TypeRule], bytes]) -> None:
        self._digest = digest
        self.objects: dict[int, Any] = {}
        self.rules: dict[int, TypeRule] = {}
        self.numbers: dict[int, int] = {}  # by id
        self.count = 0
        self.oldest_met = 0  # the lowest number that messages have named, since someone set this
        self.nans = Nans()
        self.views: set[int] = set()  # of other objects here
        self.unmarked: list[int] = []
        self._items: dict[int, tuple[Any, ...]] = {}
        self._values: dict[int, tuple[Any, ...]] = {}
        self._digests: dict[int, bytes] = {}
        self._by_address: list[tuple[int, int]] | None = None

    def add(self, value: Any, rule: TypeRule, is_view: bool = False) -> int:
        number, self.count = self.count, self.count + 1
        self.rules[number] = rule
        self.unmarked.append(number)
        if is_view:
            self.views.add(number)
        self.place(number, value)
        return number

    def place(self, number: int, value: Any) -> None:
        self.objects[number], self.numbers[id(value)] = value, number
        if self._by_address is not None and value is not UNFINISHED:
            self._index(number)

    def replace(self, number: int, value: Any) -> None:
        del self.numbers[id(self.objects[number])]
        self._by_address = None
        self.place(number, value)

    def drop(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self.numbers.pop(id(self.objects.pop(number)), None)
            if self.rules.pop(number).memory:
                self._by_address = None
                self.views.discard(number)
            if self._items.pop(number, None) is None:
                self._digests.pop(number, None)
            else:
                self._values.pop(number, None)

    def truncate(self, count: int) -> None:
        """Forget the objects of a message that was never sent."""
        self.drop([number for number in self.objects if number >= count])
        self.count = count

    def mark(self) -> None:
        """Note the state of the objects that have just crossed or changed."""
        for number in filter(self.objects.__contains__, self.unmarked):
            value = self.objects[number]
            if type(value) not in _COLLECTIONS:
                self._digests[number] = self._digest(self, value, self.rules[number])
                continue
            self._items[number] = tuple(value)
            if type(value) in _MAPPINGS:
                self._values[number] = tuple(dict.values(value))
        self.unmarked.clear()

    def changed(self) -> list[int]:
        """The objects that differ from when they were marked."""
        objects, items, values = self.objects, self._items, self._values
        found = [n for n, digest in self._digests.items() if self._digest(self, objects[n], self.rules[n]) != digest]
        if items and not _same(map(objects.__getitem__, items), items.values()):
            found += [n for n in items if not _same([objects[n]], [items[n]])]
        if values and not _same(map(dict.values, map(objects.__getitem__, values)), values.values()):
            found += [n for n in values if not _same([dict.values(objects[n])], [values[n]])]
        return sorted(set(found))

    def drop_unreferenced(self, buffers: Sequence[Any]) -> list[int]:
        """Drop what this side can no longer reach. `buffers` are about to be sent, and then let go."""
        objects, dropped = self.objects, list[int]()
        sending = Counter(id(buffer.base) for buffer in buffers) if buffers else {}

        def overlooked(value: Any) -> int:
            return sending.get(id(value), 0)

        while objects and (sending or min(map(getrefcount, objects.values())) <= _UNREFERENCED):
            before = len(dropped)
            for number in list(objects):  # containers come first, and free their items
                if getrefcount(objects[number]) - (overlooked(objects[number]) if sending else 0) <= _UNREFERENCED:
                    memory = self.rules[number].memory
                    if not memory or number in self.views or not memory.has_other_users(objects[number], overlooked):
                        self.drop([number])
                        dropped.append(number)
            if len(dropped) == before:
                break
        return dropped

    def locate(self, view: Any) -> tuple[Any, tuple[Any, ...]] | None:
        """The shared object whose memory this array lies in, and its place there."""
        if self._by_address is None:
            self._by_address = []
            for number in self.objects:
                self._index(number)
        if not (position := bisect(self._by_address, (address(view), self.count))):
            return None
        number = self._by_address[position - 1][1]
        whole = self.array(number)
        place = None if whole is None else place_in(whole, view)
        return (self.objects[number], place) if place else None

    def array(self, number: int) -> Any:
        memory = self.rules[number].memory
        return memory.as_array(self.objects[number]) if memory else None

    def _index(self, number: int) -> None:
        assert self._by_address is not None
        if number not in self.views and (array := self.array(number)) is not None:
            insort(self._by_address, (lowest_address(array), number))
