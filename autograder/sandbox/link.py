"""Messages, with descriptors, between the supervisor and its own processes. No confined code holds an end."""

from __future__ import annotations

import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from autograder.framing import frame, read_frame
from autograder.sandbox import ParentLost


class Link:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection

    def send(self, message: object, descriptors: Sequence[int] = ()) -> None:
        framed = frame(msgspec.msgpack.encode(message))
        try:
            sent = socket.send_fds(self.connection, [framed[:4096]], descriptors)
            if sent < len(framed):
                self.connection.sendall(memoryview(framed)[sent:])
        except OSError as error:
            raise ParentLost(str(error)) from error

    def hang_up(self) -> None:
        with suppress(OSError):
            self.connection.shutdown(socket.SHUT_RDWR)

    def receive(self) -> tuple[Any, list[int]]:
        """The next message, and the descriptors that came with it."""
        descriptors: list[int] = []

        def read(size: int) -> bytes:
            data = bytearray()
            while len(data) < size:
                more, arrived, _, _ = socket.recv_fds(self.connection, min(size - len(data), 1 << 18), 8)
                if not more:
                    break
                data += more
                descriptors.extend(arrived)
            return bytes(data)

        try:
            return msgspec.msgpack.decode(read_frame(read)), descriptors
        except (OSError, EOFError) as error:
            raise ParentLost(str(error)) from error
