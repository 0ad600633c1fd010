"""Plain data as bytes, for keeping between runs. Each thaw gives a fresh copy."""

from __future__ import annotations

from typing import Any, NoReturn

from numpy import frombuffer, uint8

from autograder.bridge.codec import FOREIGN, Decoder, Encoder, new_table
from autograder.bridge.objects import has_graph
from autograder.bridge.wire import TooLarge, pack, unpack


class _NotData(Exception):
    pass


def _refuse(*_: Any) -> NoReturn:
    raise _NotData


class _Freezer(Encoder):
    def foreign(self, value: Any, depth: int, tracked: bool) -> Any:
        raise _NotData

    def stays(self, value: Any) -> bool:
        return has_graph(value)


def freeze(value: Any) -> bytes | None:
    """None where the value is not data all the way down."""
    encoder = _Freezer(new_table())
    try:
        tree = encoder.encode(value)
    except (_NotData, TooLarge):
        return None
    frozen: bytes = pack([tree, *(buffer.data for buffer in encoder.buffers)])
    return frozen


def thaw(frozen: bytes) -> Any:
    tree, *buffers = unpack(frozen)
    return Decoder(new_table(), [frombuffer(buffer, uint8).copy() for buffer in buffers], _refuse).decode(tree)


def clone(value: Any) -> Any:
    """A deep copy of the data in it, around the very same other objects."""
    others: list[Any] = []

    class Cloner(Encoder):
        def foreign(self, value: Any, depth: int, tracked: bool) -> Any:
            others.append(value)
            return [FOREIGN, len(others) - 1]

        def stays(self, value: Any) -> bool:
            return has_graph(value)

    encoder = Cloner(new_table())
    tree = encoder.encode(value)
    return Decoder(new_table(), [buffer.copy() for buffer in encoder.buffers], others.__getitem__).decode(tree)
