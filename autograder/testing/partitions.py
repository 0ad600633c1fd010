"""Comparing clusterings, whose labels are arbitrary."""

from __future__ import annotations

from autograder.testing.mismatch import Mismatch
from autograder.testing.plain import as_array

__tracebackhide__ = True


def assert_same_partition(actual: object, expected: object, *, what: str = "result") -> None:
    """Fail unless two vectors of labels group the items alike, whatever they call the groups."""
    wanted = as_array(expected, (None,), what="expected")
    try:
        labels = as_array(actual, wanted.shape, what=what)
    except Mismatch as mismatch:
        raise Mismatch(str(mismatch), actual, expected) from None
    first_with_label: dict[object, int] = {}
    first_in_group: dict[object, int] = {}
    for item, (label, group) in enumerate(zip(labels.tolist(), wanted.tolist(), strict=True)):
        if label != label:
            raise Mismatch(f"{what}[{item}] is nan, expected a label", actual, expected)
        placed_with, belongs_with = first_with_label.setdefault(label, item), first_in_group.setdefault(group, item)
        if placed_with < belongs_with:
            raise Mismatch(f"{what} puts items {placed_with} and {item} together, expected apart", actual, expected)
        if belongs_with < placed_with:
            raise Mismatch(f"{what} puts items {belongs_with} and {item} apart, expected together", actual, expected)
