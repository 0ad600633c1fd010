"""What both ends do alike: ask, answer while waiting, and carry changes to arguments back."""

from __future__ import annotations

from collections.abc import Callable
from threading import RLock
from typing import Any

from autograder.bridge.codec import Decoder, Encoder, SharedObjects
from autograder.bridge.types import BY_TYPE
from autograder.bridge.types.rule import TypeRule
from autograder.bridge.wire import BridgeBroken, Channel

REQUEST, RETURN, RAISE = range(3)


class Peer:
    stays: Callable[[Any], bool] | None = None  # whether to `export` a value although it could be copied
    built: Callable[[TypeRule, Any], None] | None = None

    def __init__(self, channel: Channel) -> None:
        self._channel, self._turn = channel, RLock()
        # Objects are usually shared for one call. In a numbered period they stay shared, at a cost for every call.
        self._period, self._lasting = 0, SharedObjects()

    def export(self, value: Any, encoder: Encoder, depth: int) -> Any:
        raise NotImplementedError

    def adopt(self, *parts: Any) -> Any:
        raise NotImplementedError

    def perform(self, operation: str, *arguments: Any) -> Any:
        raise NotImplementedError

    def rebuild_error(self, cls: Any, arguments: Any, text: Any, attributes: Any = ()) -> BaseException:
        raise NotImplementedError

    def describe_error(self, error: BaseException) -> tuple[Any, ...]:
        """The arguments of `rebuild_error`."""
        raise NotImplementedError

    def asides(self) -> Any:
        """What goes along with each message, whatever it is."""

    def hear(self, asides: Any) -> None:
        raise NotImplementedError

    def refill(self, old: Any, new: Any, kind: TypeRule) -> None:
        assert kind.refill
        kind.refill(old, new)

    def follow_period(self, period: int) -> None:
        pass

    def exchange(self, *request: Any) -> tuple[int, Any]:
        with self._turn:  # threads on either side take turns at the one channel
            scope = self._lasting if self._period else SharedObjects()
            self._send(REQUEST, request, scope)
            while True:
                form, body, used = self._receive(scope)
                if form != REQUEST:
                    return form, body
                self._answer(body, used)

    def request(self, *request: Any) -> Any:
        form, body = self.exchange(*request)
        if form == RAISE:
            raise self.rebuild_error(*body)
        return body

    def serve(self) -> None:
        while True:
            self._answer(*self._receive(SharedObjects())[1:])

    def _answer(self, request: tuple[Any, ...], scope: SharedObjects) -> None:
        try:
            self._send(RETURN, self.perform(*request), scope)
        except BridgeBroken:
            raise
        except BaseException as error:
            cls, _, text, *_ = description = self.describe_error(error)
            try:
                self._send(RAISE, description, scope)
            except Exception:
                scope.digests = []
                self._send(RAISE, (cls, (text,), text), scope)

    def _send(self, form: int, body: Any, scope: SharedObjects) -> None:
        encoder, known = Encoder(scope, self.export, self.stays), len(scope.objects)
        try:
            changes = [[n, encoder.state(scope.objects[n], BY_TYPE[type(scope.objects[n])])] for n in scope.changed()]
            message = [form, self._period, changes, encoder.encode(body), encoder.encode(self.asides(), 0, False)]
            self._channel.send(message, encoder.buffers)
        except Exception:
            scope.truncate(known)
            raise

    def _receive(self, awaited: SharedObjects) -> tuple[int, Any, SharedObjects]:
        message, buffers = self._channel.receive()
        try:
            form, period, changes, body, asides = message
            self.follow_period(period)
            scope = awaited if form != REQUEST else self._lasting if self._period else SharedObjects()
            decoder = Decoder(scope, buffers, self.adopt, self.built)
            for number, state in changes:
                kind = BY_TYPE[type(scope.objects[number])]
                self.refill(scope.objects[number], decoder.state(state, kind), kind)
            body = decoder.decode(body)
            if form != RETURN and (form not in (REQUEST, RAISE) or type(body) is not tuple):
                raise ValueError("an unknown form")
            if asides is not None:
                self.hear(decoder.decode(asides, 0, False))
            if form == REQUEST or self._period:
                scope.mark()
        except Exception as error:
            raise BridgeBroken(f"it sent a value that cannot be read ({type(error).__name__}: {error})") from error
        return form, body, scope
