"""Values to trees of plain data, and back. A tree is a plain value, or a list of a tag and its parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import ne
from typing import Any

from numpy import ndarray
from xxhash import xxh3_64_intdigest

from autograder.bridge.shared import UNFINISHED, SharedObjects
from autograder.bridge.types import BY_TYPE, rule_for, rule_tagged
from autograder.bridge.types.instances import LIBRARY_OBJECT
from autograder.bridge.types.rule import Bulk, Pinned, TypeRule, plain
from autograder.bridge.views import laid_out, layout_of, view_at
from autograder.bridge.wire import TooLarge, pack

MAX_DEPTH = 150
PLAIN = frozenset({type(None), bool, int, float, str, bytes})
_SEEN, _BULK, FOREIGN, _VIEW, _READ_ONLY, _STRIDED, _NAN = range(7)
_MAX_NANS = 10_000
_SMALL_BASE = 1 << 18  # bytes


def new_table() -> SharedObjects:
    return SharedObjects(_digest)


def _digest(shared: SharedObjects, value: Any, rule: TypeRule) -> bytes:
    digest: bytes = pack(_Digester(shared).state(value, rule, 0, False))
    return digest


class Encoder:
    """Copies what the table of types knows. A subclass says what becomes of anything else.

    A value is `tracked` where it is an object in its own right, and not a part that its type's rule has made.
    """

    sends_bases = False  # whether a view may bring the array that it was taken from
    keeps_nans = False  # whether it numbers each NaN, since a list that holds one equals only a list with that very one
    sends_layouts = False  # whether a copy keeps the gaps between its items, for a trusting decoder

    def __init__(self, shared: SharedObjects) -> None:
        self.shared = shared
        self.buffers: list[Any] = []

    def foreign(self, value: Any, depth: int, tracked: bool) -> Any:
        raise NotImplementedError

    def stays(self, value: Any) -> bool:
        """Whether to treat it as foreign although it could be copied."""
        return False

    def encode(self, value: Any, depth: int = 0, tracked: bool = True) -> Any:
        cls = type(value)
        if cls in PLAIN:
            return value if value == value else self._nan(value)
        if (number := self.shared.numbers.get(id(value))) is not None:
            return [_SEEN, number]
        rule = BY_TYPE.get(cls) or rule_for(cls)
        if rule is None:
            return self._bulk(value.data) if cls is Bulk else self.foreign(value, depth, tracked)
        if rule.copyable and (not rule.copyable(value) or self.stays(value)):
            return self.foreign(value, depth, tracked)
        if not (rule.memory and tracked):
            return self.by_rule(value, rule, depth, tracked)
        if not (tree := self._view(value, rule, depth)):
            tree = self.by_rule(value, rule, depth, tracked)
            if self.sends_layouts and cls is ndarray and (layout := layout_of(value)) is not None:
                tree = [_STRIDED, tree, layout]
        return [_READ_ONLY, tree] if cls is ndarray and not value.flags.writeable else tree

    def by_rule(self, value: Any, rule: TypeRule, depth: int, tracked: bool) -> list[Any]:
        if rule.refill and tracked:
            self.shared.add(value, rule)
        return self.state(value, rule, depth, tracked)

    def state(self, value: Any, rule: TypeRule, depth: int = 0, tracked: bool = True) -> list[Any]:
        parts = rule.split(value)
        types = set(map(type, parts))
        if types <= PLAIN and not (float in types and rule.container and any(map(ne, parts, parts))):
            return [rule.tag, *parts]
        if depth >= MAX_DEPTH:
            raise TooLarge(f"the value is nested more than {MAX_DEPTH} deep")
        tracked = tracked and rule.container
        return [rule.tag, *[self.encode(part, depth + 1, tracked) for part in parts]]

    def _view(self, value: Any, rule: TypeRule, depth: int) -> list[Any] | None:
        """A view of something shared crosses as its place in that, so that it is a view on the other side too."""
        assert rule.memory
        base = rule.memory.base(value)
        if (base is None and type(value) is ndarray) or (array := rule.memory.as_array(value)) is None:
            return None
        found, brought = self.shared.locate(array), None
        if not found and self.sends_bases and type(base) is type(value) and id(base) not in self.shared.numbers:
            whole = rule.memory.as_array(base)
            if whole is not None and whole.nbytes <= max(_SMALL_BASE, array.nbytes) and whole.flags.forc and array.size:
                before = self.shared.count, len(self.buffers)
                brought = self.by_rule(base, rule, depth + 1, True)
                if not (found := self.shared.locate(array)) or found[0] is not base:
                    self.shared.truncate(before[0])
                    del self.buffers[before[1] :]
                    return None
        if not found:
            return None
        tree = [_VIEW, rule.tag, brought or self.encode(found[0]), self.encode(found[1], depth + 1, False)]
        self.shared.add(value, rule, is_view=True)
        return tree

    def _nan(self, value: float) -> Any:
        nans = self.shared.nans
        if self.keeps_nans and id(value) not in nans.numbers and len(nans) < _MAX_NANS:
            nans.note(len(nans), value)
        return [_NAN, nans.numbers[id(value)]] if id(value) in nans.numbers else value

    def _bulk(self, data: Any) -> list[Any]:
        self.buffers.append(data)
        return [_BULK, len(self.buffers) - 1]


class _Digester(Encoder):
    def foreign(self, value: Any, depth: int, tracked: bool) -> Any:
        return [FOREIGN, id(value.value if type(value) is Pinned else value)]

    def _bulk(self, data: Any) -> list[Any]:
        return [_BULK, xxh3_64_intdigest(data)]


class Decoder:
    """Raises some Exception on any tree that no Encoder would make.

    `built` hears of every value rebuilt, and `viewed` of every view. Only a `trusting` one makes library objects.
    """

    def __init__(
        self,
        shared: SharedObjects,
        buffers: Sequence[Any],
        foreign: Callable[..., Any],
        built: Callable[[TypeRule, Any], None] | None = None,
        viewed: Callable[[Any], None] | None = None,
        trusting: bool = False,
    ) -> None:
        self._shared, self._buffers, self._foreign = shared, buffers, foreign
        self._built, self._viewed, self._trusting = built, viewed, trusting

    def decode(self, tree: Any, depth: int = 0, tracked: bool = True) -> Any:
        if type(tree) in PLAIN:
            return tree
        tag = tree[0]
        if type(tag) is not str:
            return self._special(tag, tree, depth)
        rule = rule_tagged(tag)
        if not (rule.refill and (tracked or rule.headed)):
            return self.state(tree, rule, depth, tracked)
        if rule is LIBRARY_OBJECT and not self._trusting:
            raise ValueError("an object of a class that it names")
        if not rule.empty:
            number = self._shared.add(UNFINISHED, rule)
            self._shared.place(number, value := self.state(tree, rule, depth))
            return value
        value = rule.empty(self._part(tree[1], depth, False)) if rule.headed else rule.empty()
        if tracked:
            self._shared.add(value, rule)
        rule.refill(value, self.state(tree, rule, depth, tracked))
        return value

    def state(self, tree: list[Any], rule: TypeRule, depth: int = 0, tracked: bool = True) -> Any:
        parts = tree[1:]
        if not PLAIN.issuperset(map(type, parts)):
            if depth >= MAX_DEPTH:
                raise TooLarge("nested too deeply")
            tracked = tracked and rule.container
            parts = [self.decode(part, depth + 1, tracked) for part in parts]
        value = rule.build(*parts)
        if self._built:
            self._built(rule, value)
        return value

    def _part(self, tree: Any, depth: int, tracked: bool) -> Any:
        if depth > MAX_DEPTH + 1:
            raise TooLarge("nested too deeply")
        return self.decode(tree, depth + 1, tracked)

    def _special(self, tag: int, tree: list[Any], depth: int) -> Any:
        if tag == _SEEN and (value := self._shared.objects[tree[1]]) is not UNFINISHED:
            self._shared.oldest_met = min(self._shared.oldest_met, tree[1])
            return value
        if tag == _NAN:
            if self._trusting and tree[1] not in self._shared.nans:
                self._shared.nans.note(tree[1], float("nan"))
            return self._shared.nans[tree[1]]
        if tag == _BULK:
            return self._buffers[tree[1]]
        if tag == FOREIGN:
            return self._foreign(*[self._part(part, depth, False) for part in tree[1:]])
        if tag == _READ_ONLY:
            known = self._shared.count
            value = plain(self._part(tree[1], depth, True), ndarray)
            if self._shared.numbers[id(value)] >= known:
                value.flags.writeable = False
            return value
        if tag == _STRIDED and self._trusting:
            number = self._shared.numbers[id(values := self._part(tree[1], depth, True))]
            self._shared.replace(number, value := laid_out(values, tree[2]))
            return value
        if tag == _VIEW and (rule := rule_tagged(tree[1])).memory:
            whole = self._shared.array(self._shared.numbers[id(self._part(tree[2], depth, True))])
            value = rule.memory.from_array(view_at(whole, *self._part(tree[3], depth, False)))
            if self._viewed:
                self._viewed(whole)
            self._shared.add(value, rule, is_view=True)
            return value
        raise ValueError("an unknown tag, or a value that contains itself")
