"""Takes items from the student's iterators: one at a time, and in batches once that would be too slow."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable
from typing import Any

from autograder.bridge.policy import Cause, Permits
from autograder.bridge.proxy import Proxy
from autograder.bridge.types.rule import plain

_ITEMS_BEFORE_BATCHES = 1000


class ItemReader:
    """A test that has taken a thousand items and done nothing else gets the rest in growing batches."""

    def __init__(self, permits: Permits, request: Callable[..., Any]) -> None:
        self._permits, self._request = permits, request
        self._ahead: dict[int, deque[Any]] = {}
        self.taken_in_a_row: Counter[int] = Counter()  # cleared whenever anything else crosses

    def next_item(self, iterator: Proxy) -> Any:
        number = iterator._proxy_number
        if not (ahead := self._ahead.get(number)):
            taken = self.taken_in_a_row[number]
            items = self._request("next", iterator, taken // 4 if taken >= _ITEMS_BEFORE_BATCHES else 1)
            ahead = self._ahead[number] = deque(plain(items, tuple))
            self.taken_in_a_row[number] += len(ahead)
        return ahead.popleft()

    def interrupt(self, operation: str) -> None:
        """The test has asked for something else, which could show that items were read before their time."""
        self.taken_in_a_row.clear()
        if operation != "end_check" and any(self._ahead.values()):
            detail = "Items were read from the code's iterator before the test asked for them, to save time."
            self._permits.distrust_failure(Cause.TOO_LARGE, detail)
