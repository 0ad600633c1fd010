"""Keeping stored rubric items in step with solutions/, without cutting them off from the marks that used them."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from autograder.course.model import RubricItem
from autograder.gradebook.model import Item


def merged(stored: Sequence[Item], filed: Sequence[RubricItem]) -> tuple[Item, ...]:
    """The stored items, brought up to date with those in the file.

    An item is recognised by its text in the file, or by a close one. What changed in the file since it was last read
    wins; otherwise a marker's new points, rewording or removal stays.
    """
    spare = list(stored)
    found: dict[int, Item] = {}
    for cutoff in (1.0, 0.75):
        for place, item in enumerate(filed):
            texts = [old.filed_text or old.text for old in spare]
            if place not in found and (close := difflib.get_close_matches(item.text, texts, n=1, cutoff=cutoff)):
                found[place] = spare.pop(texts.index(close[0]))
    new_ids = count(max((item.id for item in stored), default=0) + 1)
    items = [
        _updated(found[place], item) if place in found else Item(next(new_ids), item.text, item.points, item.points)
        for place, item in enumerate(filed)
    ]
    return (*items, *(replace(old, retired=old.retired or old.filed is not None) for old in spare))


def _updated(old: Item, filed: RubricItem) -> Item:
    item = old if old.filed_text == filed.text else replace(old, text=filed.text, filed_text="")
    if old.filed != filed.points:
        item = replace(item, points=filed.points, filed=filed.points, removed=False)
    return replace(item, retired=item.removed)
