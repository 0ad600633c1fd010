"""SciPy's sparse matrices. They cross as coordinates, the one form whose indices SciPy always checks."""

from __future__ import annotations

from typing import Any

from numpy import ndarray
from scipy import sparse

from autograder.bridge.types.rule import TypeRule, plain


def _split(matrix: Any) -> tuple[Any, ...]:
    entries = matrix.tocoo()
    return (entries.shape, entries.data, *getattr(entries, "coords", (entries.row, entries.col)))


def _kind(layout: str, family: str) -> TypeRule:
    def build(shape: Any, *arrays: Any) -> Any:
        data, *coordinates = (plain(array, ndarray) for array in arrays)
        return getattr(sparse, f"coo_{family}")((data, tuple(coordinates)), plain(shape, tuple)).asformat(layout)

    name = f"{layout}_{family}"
    return TypeRule(f"scipy.{name}", (getattr(sparse, name),), _split, build, _refill)


def _refill(old: Any, new: Any) -> None:
    vars(old).update(vars(new))


RULES = [
    _kind(layout, family)
    for layout in ("coo", "csr", "csc", "lil", "dok", "dia", "bsr")
    for family in ("matrix", "array")
]
