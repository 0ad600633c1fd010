"""Messages on a stream of bytes: each is sent as its length and then its body. Every pipe and socket here uses this."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from contextlib import suppress

_LENGTH_BYTES = 8


def frame(body: bytes) -> bytes:
    return len(body).to_bytes(_LENGTH_BYTES, "big") + body


def read_frame(read: Callable[[int], bytes], limit: int = sys.maxsize) -> bytes:
    """The next body. `read(n)` must return n bytes, or fewer only where the stream ends, as a buffered file does.

    Raises EOFError if the stream ends first, and ValueError, without reading on, if the body is over `limit`.
    """
    length = int.from_bytes(read_exactly(read, _LENGTH_BYTES), "big")
    if length > limit:
        raise ValueError(f"a message of {length} bytes is too long")
    return read_exactly(read, length)


def read_exactly(read: Callable[[int], bytes], size: int) -> bytes:
    if len(data := read(size)) < size:
        raise EOFError("the connection closed")
    return data


def whole_frames(data: bytes) -> tuple[list[bytes], int]:
    """The bodies in what has been written so far, and how many bytes they take. The last may be unfinished."""
    stream, bodies, length = io.BytesIO(data), [], 0
    with suppress(EOFError):
        while True:
            bodies.append(read_frame(stream.read))
            length = stream.tell()
    return bodies, length
