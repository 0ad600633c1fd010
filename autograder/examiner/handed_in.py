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
_COPIER = "autograder.examiner.safe_files"
_READS_SOURCE = "reads the source"


def guard_handed_in(permits: Permits, folders: Collection[str], names: Collection[str]) -> None:
    """Once a test has read a student's module, it can run no text. Nor can it unpickle a file to hand in."""
    paths = {os.path.join(folder, name): name for folder in folders for name in names}
    opened = source = ""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal opened, source
        if event == "open" and isinstance(arguments[0], str | os.PathLike):
            path = os.path.abspath(arguments[0])
            if not is_installed_path(path) and _caller() != _COPIER:
                opened = paths.get(path, "")
                if opened.endswith(".py"):
                    source = opened
                    permits.allow(_READS_SOURCE)
        elif event == "pickle.find_class" and opened:
            raise permits.refuse(Cause.ONE_PROCESS, f"The test unpickles {opened}, which must be loaded in a probe.")
        elif event == "exec" and source and not _is_trusted(arguments[0], _caller(), permits):
            raise permits.refuse(Cause.ONE_PROCESS, f"The test reads {source}, and then runs text as code.")

    sys.addaudithook(audit)


def run_text(source: Any, *scopes: Any) -> None:
    """`exec` on a test's behalf, from a module that the guard above does not trust."""
    exec(source, *scopes)


def _caller() -> str:
    return str(sys._getframe(2).f_globals.get("__name__"))


def _is_trusted(code: Any, caller: str, permits: Permits) -> bool:
    if caller == "doctest":  # its examples are the instructor's, unless this very check has read the student's
        return _READS_SOURCE not in permits.used
    return caller in _RUN_THEIR_OWN or ("importlib" in caller and is_installed_path(code.co_filename))
