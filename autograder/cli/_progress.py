"""A progress bar on stderr, for library functions that report `progress(done, total)`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click


@contextmanager
def progress_bar(verb: str, thing: str) -> Iterator[Callable[[int, int], None]]:
    """It appears at the first report, labelled like "Writing 30 pages"."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def progress(done: int, total: int) -> None:
            if not bars:
                label = f"{verb} {total} {thing}{'s' * (total != 1)}"
                bars.append(
                    stack.enter_context(click.progressbar(length=total, label=label, show_pos=True, file=sys.stderr))
                )
            bars[0].update(done - bars[0].pos)
            if done == total:  # so that a question can be asked below it
                stack.close()

        yield progress
