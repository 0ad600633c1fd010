"""Plain data as bytes, for keeping between runs. Each thaw gives a fresh copy."""

from __future__ import annotations

from typing import Any, NoReturn

from numpy import frombuffer, uint8

from autograder.bridge.codec import FOREIGN, Decoder, Encoder, SharedObjects
from autograder.bridge.objects import has_graph
from autograder.bridge.wire import TooLarge, pack, unpack


class _NotData(Exception):
    pass


def _refuse(*_: Any) -> NoReturn:
    raise _NotData


def freeze(value: Any) -> bytes | None:
    """None where the value is not data all the way down."""
    encoder = Encoder(SharedObjects(), _refuse, has_graph)
    try:
        tree = encoder.encode(value)
    except (_NotData, TooLarge):
        return None
    frozen: bytes = pack([tree, *(buffer.data for buffer in encoder.buffers)])
    return frozen


def clone(value: Any) -> Any:
    """A deep copy of the data in it, around the very same other objects."""
    others: list[Any] = []

    def set_aside(other: Any, encoder: Encoder, depth: int) -> list[int]:
        others.append(other)
        return [FOREIGN, len(others) - 1]

    encoder = Encoder(SharedObjects(), set_aside)
    tree = encoder.encode(value)
    return Decoder(SharedObjects(), [buffer.copy() for buffer in encoder.buffers], others.__getitem__).decode(tree)


def thaw(frozen: bytes) -> Any:
    tree, *buffers = unpack(frozen)
    return Decoder(SharedObjects(), [frombuffer(buffer, uint8).copy() for buffer in buffers], _refuse).decode(tree)
