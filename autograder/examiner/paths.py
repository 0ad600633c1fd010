"""A path that a test passes in becomes one that the student's code can open."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from autograder.bridge.policy import Permits
from autograder.examiner.safe_files import CODE, copy_file
from autograder.sandbox.folder import walk

HANDED_OVER = ".from-the-test"  # in the candidate's folder
PASSES_PATHS = "passes paths"
_MAX_PATHS = 100  # in one argument


class PathTranslator:
    """`test_folders` are the one with the assignment's files, then any other with tests."""

    def __init__(
        self, permits: Permits, ours: str, theirs: str, hidden: set[str], test_folders: tuple[str, ...]
    ) -> None:
        self._permits, self._ours, self._theirs, self._hidden = permits, ours, theirs, hidden
        self._homes = (ours, *test_folders)

    def translate_call(self, request: tuple[Any, ...]) -> tuple[Any, ...]:
        if not self._permits.expects(PASSES_PATHS):
            return request
        return (*request[:2], *map(self._translate, request[2:]))

    def _translate(self, value: Any, depth: int = 0) -> Any:
        cls = type(value)
        if cls in (list, tuple) and len(value) <= _MAX_PATHS and depth < 3:
            items = [self._translate(item, depth + 1) for item in value]
            return value if all(new is old for new, old in zip(items, value, strict=True)) else cls(items)
        if not (cls is str or issubclass(cls, PurePath)):
            return value
        text = str(value)
        if not (text.startswith(self._homes) or text.removeprefix("./") in self._hidden):
            return value
        self._permits.allow(PASSES_PATHS)
        return cls(self._theirs_for(os.path.normpath(os.path.join(self._ours, text))) or text)

    def _theirs_for(self, path: str) -> str | None:
        home = next((each for each in self._homes if (path + "/").startswith(each + "/")), None)
        name = os.path.relpath(path, home)
        if home == self._ours and name not in self._hidden:
            return os.path.normpath(os.path.join(self._theirs, name))
        # The text may be one that the student's code made up, so only the reference's run decides what is given away.
        if home is None or not self._permits.allow(f"hands over {name}"):
            return None
        if name == ".":  # the assignment's files, which it has already, or all the tests' secrets
            return self._theirs if home == self._homes[1] else None
        inside = [each for each, status in walk(path) if stat.S_ISREG(status.st_mode)] or [path]
        for file in (os.path.relpath(each, home) for each in inside if not each.endswith(CODE)):
            with suppress(OSError):
                copy_file(home, file, self._theirs, os.path.join(HANDED_OVER, file))
        return os.path.join(self._theirs, HANDED_OVER, name)
