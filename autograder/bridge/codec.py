"""Values to trees of plain data, and back. A tree is a plain value, or a list of a tag and its parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from xxhash import xxh3_64_intdigest

from autograder.bridge.types import BY_TYPE, rule_for, rule_tagged
from autograder.bridge.types.rule import Bulk, TypeRule
from autograder.bridge.wire import TooLarge, pack

MAX_DEPTH = 150
PLAIN = frozenset({type(None), bool, int, float, str, bytes})
_SEEN, _BULK, FOREIGN = 0, 1, 2
_UNFINISHED = object()


class SharedObjects:
    """The mutable objects that have crossed, numbered alike on both sides, so that they keep their identity."""

    __slots__ = ("digests", "numbers", "objects")

    def __init__(self) -> None:
        self.objects: list[Any] = []
        self.numbers: dict[int, int] = {}
        self.digests: list[bytes] = []

    def add(self, value: Any) -> None:
        self.numbers[id(value)] = len(self.objects)
        self.objects.append(value)

    def truncate(self, length: int) -> None:
        for value in self.objects[length:]:
            del self.numbers[id(value)]
        del self.objects[length:]

    def _digests(self, count: int) -> list[bytes]:
        encoder = _Digester(self, _by_identity)
        return [pack(encoder.state(value, BY_TYPE[type(value)], 0, False)) for value in self.objects[:count]]

    def mark(self) -> None:
        self.digests = self._digests(len(self.objects)) if self.objects else []

    def changed(self) -> list[int]:
        """The objects that differ from when they were marked."""
        if not self.digests:
            return []
        now = self._digests(len(self.digests))
        return [] if now == self.digests else [n for n, digest in enumerate(now) if digest != self.digests[n]]


def _by_identity(value: Any, encoder: Encoder, depth: int) -> Any:
    return [FOREIGN, id(value)]


class Encoder:
    """`foreign` makes the tree for what is not in the table. `stays` keeps back values that are."""

    __slots__ = ("_foreign", "_scope", "_stays", "buffers")

    def __init__(
        self,
        scope: SharedObjects,
        foreign: Callable[[Any, Encoder, int], Any],
        stays: Callable[[Any], bool] | None = None,
    ) -> None:
        self._scope, self._foreign, self._stays = scope, foreign, stays
        self.buffers: list[Any] = []

    def encode(self, value: Any, depth: int = 0, tracked: bool = True) -> Any:
        cls = type(value)
        if cls in PLAIN:
            return value
        if (number := self._scope.numbers.get(id(value))) is not None:
            return [_SEEN, number]
        kind = BY_TYPE.get(cls) or rule_for(cls)
        if kind is None:
            return self._bulk(value.data) if cls is Bulk else self._foreign(value, self, depth)
        if kind.copyable and (not kind.copyable(value) or (self._stays and self._stays(value))):
            return self._foreign(value, self, depth)
        if kind.refill and tracked:
            self._scope.add(value)
        return self.state(value, kind, depth, tracked)

    def state(self, value: Any, kind: TypeRule, depth: int = 0, tracked: bool = True) -> list[Any]:
        parts = kind.split(value)
        if PLAIN.issuperset(map(type, parts)):
            return [kind.tag, *parts]
        if depth >= MAX_DEPTH:
            raise TooLarge(f"the value is nested more than {MAX_DEPTH} deep")
        tracked = tracked and kind.container
        return [kind.tag, *[self.encode(part, depth + 1, tracked) for part in parts]]

    def _bulk(self, data: Any) -> list[Any]:
        self.buffers.append(data)
        return [_BULK, len(self.buffers) - 1]


class _Digester(Encoder):
    def _bulk(self, data: Any) -> list[Any]:
        return [_BULK, xxh3_64_intdigest(data)]


class Decoder:
    """Raises some Exception on any tree that no Encoder would make. `built` hears of every value rebuilt."""

    __slots__ = ("_buffers", "_built", "_foreign", "_scope")

    def __init__(
        self,
        scope: SharedObjects,
        buffers: Sequence[Any],
        foreign: Callable[..., Any],
        built: Callable[[TypeRule, Any], None] | None = None,
    ) -> None:
        self._scope, self._buffers, self._foreign, self._built = scope, buffers, foreign, built

    def decode(self, tree: Any, depth: int = 0, tracked: bool = True) -> Any:
        if type(tree) in PLAIN:
            return tree
        tag = tree[0]
        if type(tag) is not str:
            return self._special(tag, tree, depth)
        kind = rule_tagged(tag)
        if not (kind.refill and tracked):
            return self.state(tree, kind, depth, tracked)
        scope, number = self._scope, len(self._scope.objects)
        if kind.empty:
            scope.add(value := kind.empty())
            kind.refill(value, self.state(tree, kind, depth))
        else:
            scope.objects.append(_UNFINISHED)
            value = scope.objects[number] = self.state(tree, kind, depth)
            scope.numbers[id(value)] = number
        return value

    def state(self, tree: list[Any], kind: TypeRule, depth: int = 0, tracked: bool = True) -> Any:
        parts = tree[1:]
        if not PLAIN.issuperset(map(type, parts)):
            if depth >= MAX_DEPTH:
                raise TooLarge("nested too deeply")
            tracked = tracked and kind.container
            parts = [self.decode(part, depth + 1, tracked) for part in parts]
        value = kind.build(*parts)
        if self._built:
            self._built(kind, value)
        return value

    def _special(self, tag: int, tree: list[Any], depth: int) -> Any:
        if tag == _SEEN and (value := self._scope.objects[tree[1]]) is not _UNFINISHED:
            return value
        if tag == _BULK:
            return self._buffers[tree[1]]
        if tag == FOREIGN and depth < MAX_DEPTH:
            return self._foreign(*[self.decode(part, depth + 1, False) for part in tree[1:]])
        raise ValueError("an unknown tag, or a value that contains itself")
