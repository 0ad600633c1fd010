"""What both ends do alike: ask, answer while waiting, and keep the shared objects equal.

A message is its form, the shared objects that have changed, its body, its asides (news that goes along with any
message), and the numbers of the objects that the sender no longer holds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from threading import RLock
from typing import Any

from autograder.bridge.codec import Decoder, Encoder, new_table
from autograder.bridge.types.rule import TypeRule
from autograder.bridge.wire import BridgeBroken, Channel

REQUEST, RETURN, RAISE = range(3)


class Peer:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._turn = channel, RLock()
        self._shared = new_table()
        self._dropped: list[int] = []  # which the other side has yet to hear of
        self._dropped_there: list[int] = []
        self._decoding = 0  # hashing a proxy for a set makes a request, in the midst of a message

    def encoder(self) -> Encoder:
        raise NotImplementedError

    def decoder(self, buffers: list[Any]) -> Decoder:
        raise NotImplementedError

    def perform(self, operation: str, *arguments: Any) -> Any:
        raise NotImplementedError

    def describe_error(self, error: BaseException) -> tuple[Any, ...]:
        """Its class, its arguments, its text, and whatever else the other end rebuilds it from."""
        raise NotImplementedError

    def could_not_send(self, error: Exception) -> None:
        raise NotImplementedError

    def asides(self) -> Any:
        raise NotImplementedError

    def hear(self, asides: Any) -> None:
        raise NotImplementedError

    def refill(self, number: int, new: Any, rule: TypeRule) -> None:
        assert rule.refill
        rule.refill(self._shared.objects[number], new)

    def sent(self, new_numbers: range) -> None:
        """Hears which objects this side has just begun to share."""

    def unshare(self, numbers: Iterable[int]) -> None:
        self._dropped += (present := self._shared.objects.keys() & numbers)
        self._shared.drop(present)

    def exchange(self, *request: Any) -> tuple[int, Any]:
        with self._turn:  # threads on either side take turns at the one channel
            self._send(REQUEST, lambda: request)
            while True:
                form, body = self._receive()
                if form != REQUEST:
                    return form, body.pop()
                self._answer(body)

    def serve(self) -> None:
        while True:
            self._answer(self._receive()[1])

    def _answer(self, request: list[Any]) -> None:
        try:
            self._send(RETURN, lambda: self.perform(*request.pop()))
        except BridgeBroken:
            raise
        except BaseException as error:
            cls, _, text, *_ = description = self.describe_error(error)
            try:
                self._send(RAISE, lambda: description)
            except Exception:
                self.unshare(list(self._shared.objects))
                self._send(RAISE, lambda: (cls, (text,), text))

    def _send(self, form: int, make_body: Callable[[], Any]) -> None:
        """The body is made here, so that no caller's variable keeps it alive."""
        body, shared, asides = make_body(), self._shared, self.asides()
        encoder, known = self.encoder(), shared.count
        changed, changes = shared.changed() if shared.objects and not self._decoding else [], None
        try:
            changes = [[n, encoder.state(shared.objects[n], shared.rules[n])] for n in changed]
            message = [form, changes, encoder.encode(body), encoder.encode(asides, 0, False)]
            del body
            self._dropped += shared.drop_unreferenced(encoder.buffers) if shared.objects and not self._decoding else ()
            self._channel.send([*message, self._dropped], encoder.buffers)
        except Exception as error:
            shared.truncate(known)
            self._dropped = [number for number in self._dropped if number < known]
            self.unshare(changed if changes is None else ())  # or no message could ever be sent again
            self.could_not_send(error)
            raise
        self._dropped = []
        shared.unmarked += changed
        self.sent(range(known, shared.count))

    def _receive(self) -> tuple[int, list[Any]]:
        """The body comes in a list of one, for the caller to take out."""
        message, buffers = self._channel.receive()
        shared = self._shared
        self._decoding += 1
        try:
            form, changes, body, asides, dropped = message
            decoder = self.decoder(buffers)
            for number, state in changes:
                self.refill(number, decoder.state(state, shared.rules[number]), shared.rules[number])
                shared.unmarked.append(number)
            body = decoder.decode(body)
            if form != RETURN and (form not in (REQUEST, RAISE) or type(body) is not tuple):
                raise ValueError("an unknown form")
            self.hear(() if asides is None else decoder.decode(asides, 0, False))
            self._dropped_there += dropped
            if self._decoding == 1:
                shared.drop(filter(shared.objects.__contains__, self._dropped_there))
                self._dropped_there.clear()
                shared.mark()
        except Exception as error:
            raise BridgeBroken(f"it sent a value that cannot be read ({type(error).__name__}: {error})") from error
        finally:
            self._decoding -= 1
        return form, [body]
