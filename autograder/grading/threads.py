from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


def in_threads(function: Callable[[T], U], items: Iterable[T], threads: int) -> Iterator[tuple[T, U]]:
    """Each item with its value, as they finish. Only a few items are taken ahead, so memory does not grow."""
    pool, waiting = ThreadPoolExecutor(threads), iter(items)
    running: dict[Future[U], T] = {}
    finished: SimpleQueue[Future[U]] = SimpleQueue()
    try:
        while True:
            for item in islice(waiting, 4 * threads - len(running)):
                running[future := pool.submit(function, item)] = item
                future.add_done_callback(finished.put)
            if not running:
                return
            future = finished.get()
            yield running.pop(future), future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
