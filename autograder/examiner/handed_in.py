"""A test may read the files that a student handed in, but the examiner must never run or unpickle one."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection
from typing import Any

from autograder.bridge.objects import is_installed_path
from autograder.bridge.policy import Cause, Permits

# They run text of their own making, or a file that the import system has found.
_RUN_THEIR_OWN = ("collections", "dataclasses", "typing", "autograder.examiner.programs.importer")


def guard_handed_in(permits: Permits, folders: Collection[str], names: Collection[str]) -> None:
    """Once a test has read a student's module, it can run no text. Nor can it unpickle a file to hand in."""
    paths = {os.path.join(folder, name): name for folder in folders for name in names}
    opened = source = ""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal opened, source
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            path = os.path.abspath(arguments[0])
            if not is_installed_path(path):
                opened = paths.get(path, "")
                source = opened if opened.endswith(".py") else source
        elif event == "pickle.find_class" and opened:
            raise permits.refuse(Cause.ONE_PROCESS, f"The test unpickles {opened}, which must be loaded in a probe.")
        elif event == "exec" and source and not _is_trusted(arguments[0]):
            raise permits.refuse(Cause.ONE_PROCESS, f"The test reads {source}, and then runs text as code.")

    sys.addaudithook(audit)


def _is_trusted(code: Any) -> bool:
    caller = sys._getframe(2).f_globals.get("__name__", "")
    return caller in _RUN_THEIR_OWN or ("importlib" in caller and is_installed_path(code.co_filename))
