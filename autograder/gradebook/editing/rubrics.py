"""Keeping stored rubric items in step with solutions/, without cutting them off from the marks that used them."""

from __future__ import annotations

import difflib
from collections.abc import Sequence

from autograder.course.model import RubricItem
from autograder.gradebook.model import Item


def merged(stored: Sequence[Item], filed: Sequence[RubricItem]) -> tuple[Item, ...]:
    """An item is known by its text, or by a close one where it was reworded. Points changed in the file win."""
    spare = list(stored)
    found: dict[int, Item] = {}
    for cutoff in (1.0, 0.75):
        for place, item in enumerate(filed):
            texts = [old.text for old in spare]
            if place not in found and (close := difflib.get_close_matches(item.text, texts, n=1, cutoff=cutoff)):
                found[place] = spare.pop(texts.index(close[0]))
    items = []
    last = max((item.id for item in stored), default=0)
    for place, item in enumerate(filed):
        old = found.get(place)
        if old is None:
            last += 1
        points = old.points if old and old.filed == item.points else item.points
        items.append(Item(old.id if old else last, item.text, points, item.points))
    return (
        *items,
        *(Item(old.id, old.text, old.points, old.filed, old.retired or old.filed is not None) for old in spare),
    )
