"""Frames on a stream socket. Whatever arrives is hostile until shown otherwise."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from os import read, readv, writev
from typing import Any

from msgpack import ExtType, Packer, unpackb
from numpy import empty, uint8

MAX_BODY = 64 << 20
MAX_BUFFERS = 4096
MAX_BUFFER_BYTES = 1 << 30

_MAGIC = b"AGb1"
_HEADER = struct.Struct("<4sIII")  # magic, turn, body length, buffer count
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
        self._ahead = b""
        self.traffic = 0  # bytes, both ways

    def send(self, message: object, buffers: Sequence[Any] = ()) -> None:
        body = pack(message)
        sizes = [len(buffer) for buffer in buffers]
        if len(body) > MAX_BODY or len(sizes) > MAX_BUFFERS or sum(sizes) > MAX_BUFFER_BYTES:
            raise TooLarge("the value is too large to pass between the test and the student's code")
        self._turn += 1
        self.traffic += len(body) + sum(sizes)
        header = _HEADER.pack(_MAGIC, self._turn, len(body), len(sizes))
        try:
            self._write(header + struct.pack(f"<{len(sizes)}Q", *sizes) + body if sizes else header + body)
            for buffer in buffers:
                self._write(buffer)
        except OSError as error:
            raise BridgeBroken("the process ended") from error

    def _write(self, data: Any) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[writev(self._descriptor, [rest]) :]

    def receive(self) -> tuple[Any, list[Any]]:
        try:
            while True:
                magic, turn, length, count = _HEADER.unpack(self._read(_HEADER.size))
                if self._follows:
                    self._turn = turn - 1
                if magic != _MAGIC or turn > self._turn + 1 or length > MAX_BODY or count > MAX_BUFFERS:
                    raise ValueError("bad header")
                sizes = struct.unpack(f"<{count}Q", self._read(8 * count)) if count else ()
                if sum(sizes) > MAX_BUFFER_BYTES:
                    raise ValueError("too large")
                body = self._read(length)
                buffers = [self._read_buffer(size) for size in sizes]
                # A second answer to an earlier turn must not pass for the answer to this one.
                if turn == self._turn + 1:
                    self._turn = turn
                    self.traffic += length + sum(sizes)
                    return unpack(body), buffers
        except (ConnectionError, EOFError) as error:
            raise BridgeBroken("the process ended") from error
        except (ValueError, MemoryError) as error:
            raise BridgeBroken(f"it sent a malformed message ({error})") from error
        except BaseException as error:  # such as a test's own alarm; the answer is still on its way
            raise BridgeBroken(f"the wait for it ended in {type(error).__name__}") from error

    def _read(self, size: int) -> bytes:
        if not self._ahead:
            self._ahead = read(self._descriptor, _READ_AHEAD)
        if len(self._ahead) < size:
            return bytes(self._read_buffer(size))
        data, self._ahead = self._ahead[:size], self._ahead[size:]
        return data

    def _read_buffer(self, size: int) -> Any:
        buffer = empty(size, uint8)
        known, self._ahead = self._ahead[:size], self._ahead[size:]
        rest = buffer.data
        rest[: len(known)] = known
        rest = rest[len(known) :]
        while rest:
            if not (count := readv(self._descriptor, [rest])):
                raise EOFError
            rest = rest[count:]
        return buffer
