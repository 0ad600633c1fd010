"""Objects that both sides hold, and that are chosen by what they are, not by their exact type."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain
from typing import Any

from autograder.bridge.types.rule import Pinned, TypeRule


def _pairs(flat: Any) -> list[tuple[Any, Any]]:
    return list(zip(flat[::2], flat[1::2], strict=True))


def _subclass(base: Any, items: Callable[[Any], Any], contents: Callable[[Any], Any], fill: Any) -> TypeRule:
    """Code written in C reads a list's own storage, so the proxy for a student's subclass has to hold the items."""

    def refill(old: Any, new: Any) -> None:
        base.clear(old)
        fill(old, new)

    return TypeRule(
        f"{base.__name__} subclass",
        (),
        lambda value: (Pinned(value), *items(value)),
        lambda _, *parts: contents(parts),
        refill,
        container=True,
        empty=lambda value: value,
        headed=True,
    )


SUBCLASSES = {
    list: _subclass(list, list.__iter__, tuple, list.extend),
    set: _subclass(set, set.__iter__, tuple, set.update),
    dict: _subclass(dict, lambda value: chain.from_iterable(dict.items(value)), _pairs, dict.update),
}


def _replace_attributes(old: Any, new: dict[str, Any]) -> None:
    vars(old).clear()
    vars(old).update(new)


# A library's object that is no more than its attributes, such as a network or an estimator. Only a test can send one.
LIBRARY_OBJECT = TypeRule(
    "library object",
    (),
    lambda value: (type(value), *chain.from_iterable(vars(value).items())),
    lambda _, *flat: dict(_pairs(flat)),
    _replace_attributes,
    container=True,
    empty=object.__new__,
    headed=True,
)

RULES = [*SUBCLASSES.values(), LIBRARY_OBJECT]
