"""Messages, with descriptors, between the supervisor and its warm parents. No confined code holds an end."""

from __future__ import annotations

import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from autograder.sandbox import ParentLost


class Link:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection

    def send(self, message: object, descriptors: Sequence[int] = ()) -> None:
        body = msgspec.msgpack.encode(message)
        framed = len(body).to_bytes(8, "big") + body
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
        try:
            header, descriptors, _, _ = socket.recv_fds(self.connection, 8, 8)
            body = bytearray(int.from_bytes(header, "big"))
            missing = memoryview(body)
            while missing and (count := self.connection.recv_into(missing)):
                missing = missing[count:]
        except OSError as error:
            raise ParentLost(str(error)) from error
        if missing or not header:
            raise ParentLost("the connection closed")
        return msgspec.msgpack.decode(body), descriptors
