"""The batch's handle on a grader that starts only if there is something to grade."""

from __future__ import annotations

from typing import Any, Self

from autograder.batch.graders import grader_for
from autograder.batch.graders import is_sound as is_sound


class Engine:
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._grader = grader_for(*arguments, **options)
        self.known_outline = self._grader.time_limits or None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._grader, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._grader.close()
