"""A student's top-level functions and classes, found from the text alone, since parsing is left to the sandbox."""

from __future__ import annotations

import re
from functools import cached_property

from autograder.intake.model import Work

_DEFINITION = re.compile(r"^(?:async +)?(?:def|class) +(\w+).*(?:\n(?:[ \t)#].*)?$)*|^(\w+) *=.*", re.MULTILINE)


class Definitions:
    def __init__(self, work: Work, overlay: str) -> None:
        self._work, self._overlay = work, overlay

    @cached_property
    def written(self) -> dict[str, str]:
        """By name. Where a name is defined twice, the last that is no stub."""
        cells = (cell for notebook in self._work.notebooks for cell in notebook.cells)
        found: dict[str, str] = {}
        for source in (*(cell.source for cell in cells if cell.edited and cell.kind == "code"), self._overlay):
            for match in _DEFINITION.finditer(source):
                name = match[1] or match[2]
                if name not in found or "NotImplementedError" not in match[0]:
                    found[name] = match[0].rstrip()
        return found

    def reached_from(self, name: str) -> set[str]:
        """The names that a definition mentions, directly or through others."""
        reached, pending = set[str](), [name]
        while pending:
            words = set(re.findall(r"\w+", self.written.get(pending.pop(), ""))) - reached
            reached |= words
            pending += words
        return reached
