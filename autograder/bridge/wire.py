"""The bridge's messages as bytes. Whatever arrives is hostile until shown otherwise.

A message is one frame, which holds its turn, the size of each buffer and a msgpack body. The buffers follow it raw.
"""

from __future__ import annotations

import io
import struct
from collections.abc import Sequence
from os import write
from typing import Any

from msgpack import ExtType, Packer, unpackb
from numpy import empty, uint8

from autograder.framing import frame, read_frame

MAX_BODY = 64 << 20
MAX_BUFFERS = 4096
MAX_BUFFER_BYTES = 1 << 30

_HEADER = struct.Struct("<II")  # turn, buffer count
_MAX_FRAME = _HEADER.size + 8 * MAX_BUFFERS + MAX_BODY
_READ_AHEAD = 1 << 14


class BridgeBroken(BaseException):
    """The other side died or broke the protocol. Not an Exception, so that no test's `except` hides it."""


class TooLarge(ValueError):
    pass


def _pack_big_integer(value: int) -> ExtType:
    return ExtType(0, value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True))


def _unpack_big_integer(code: int, data: bytes) -> int:
    return int.from_bytes(data, "little", signed=True)


pack = Packer(default=_pack_big_integer, unicode_errors="surrogatepass").pack


def unpack(body: bytes) -> Any:
    return unpackb(body, ext_hook=_unpack_big_integer, unicode_errors="surrogatepass", max_map_len=0)


class Channel:
    """The two sides take strict turns, and number them. The end that `follows` takes the other's count as right."""

    def __init__(self, descriptor: int, follows: bool = False) -> None:
        self._descriptor, self._follows = descriptor, follows
        self._turn = 0
        self._reader = io.BufferedReader(io.FileIO(descriptor, closefd=False), _READ_AHEAD)
        self.traffic = 0  # bytes, both ways

    def send(self, message: object, buffers: Sequence[Any] = ()) -> None:
        body = pack(message)
        sizes = [len(buffer) for buffer in buffers]
        if len(body) > MAX_BODY or len(sizes) > MAX_BUFFERS or sum(sizes) > MAX_BUFFER_BYTES:
            raise TooLarge("the value is too large to pass between the test and the student's code")
        self._turn += 1
        self.traffic += len(body) + sum(sizes)
        header = _HEADER.pack(self._turn, len(sizes)) + (struct.pack(f"<{len(sizes)}Q", *sizes) if sizes else b"")
        try:
            self._write(frame(header + body))
            for buffer in buffers:
                self._write(buffer)
        except OSError as error:
            raise BridgeBroken("the process ended") from error

    def _write(self, data: Any) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[write(self._descriptor, rest) :]

    def receive(self) -> tuple[Any, list[Any]]:
        try:
            while True:
                data = read_frame(self._reader.read, _MAX_FRAME)
                turn, count = _HEADER.unpack_from(data)
                if self._follows:
                    self._turn = turn - 1
                if turn > self._turn + 1 or count > MAX_BUFFERS:
                    raise ValueError("bad header")
                sizes = struct.unpack_from(f"<{count}Q", data, _HEADER.size) if count else ()
                if sum(sizes) > MAX_BUFFER_BYTES:
                    raise ValueError("too large")
                body = data[_HEADER.size + 8 * count :]
                buffers = [self._read_buffer(size) for size in sizes]
                # A second answer to an earlier turn must not pass for the answer to this one.
                if turn == self._turn + 1:
                    self._turn = turn
                    self.traffic += len(body) + sum(sizes)
                    return unpack(body), buffers
        except (ConnectionError, EOFError) as error:
            raise BridgeBroken("the process ended") from error
        except (ValueError, MemoryError, struct.error) as error:
            raise BridgeBroken(f"it sent a malformed message ({error})") from error
        except BaseException as error:  # such as a test's own alarm; the answer is still on its way
            raise BridgeBroken(f"the wait for it ended in {type(error).__name__}") from error

    def _read_buffer(self, size: int) -> Any:
        buffer = empty(size, uint8)
        if self._reader.readinto(buffer.data) < size:
            raise EOFError
        return buffer
