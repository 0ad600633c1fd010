"""A test may read the files that a student handed in, but the examiner must never run or unpickle one."""

from __future__ import annotations

import ast
import marshal
import os
import sys
from collections import ChainMap
from collections.abc import Callable, Collection
from hashlib import sha1
from types import CodeType
from typing import Any

from autograder.bridge.objects import is_installed_path
from autograder.bridge.policy import Cause, Permits, Refusal
from autograder.bridge.proxy import is_proxy

# They run text of their own making, or a file of the instructor's.
_RUN_THEIR_OWN = (
    *("collections", "dataclasses", "typing"),
    *("autograder.examiner.programs.importer", "autograder.examiner.programs.given"),
)
_BUILDING = (
    *(ast.Expression, ast.Call, ast.keyword, ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict),
    *(ast.UnaryOp, ast.USub, ast.Load),
)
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


def run_text(permits: Permits | None, function: Callable[..., Any], source: Any, scopes: tuple[Any, ...]) -> Any:
    """`exec` or `eval` on a test's behalf. The text may be the student's, so it must be what the reference's was."""
    if permits and not (_only_builds(source, scopes) or may_run(permits, source)):
        raise refuse_to_run(permits)
    return function(source, *scopes)


def may_run(permits: Permits, source: Any) -> bool:
    """Whether the reference's run of this check ran the very same text or code."""
    text = marshal.dumps(source, 2) if isinstance(source, CodeType) else ascii(source).encode()
    return permits.allow(f"runs {sha1(text).hexdigest()}")


def refuse_to_run(permits: Permits) -> Refusal:
    return permits.refuse(Cause.REACHES_IN, "The test would run text as code that the reference did not give.")


def _only_builds(source: Any, scopes: tuple[Any, ...]) -> bool:
    """Whether it is literals and calls of the student's own classes, as a `repr` is."""
    try:
        nodes = list(ast.walk(ast.parse(source.strip(), mode="eval"))) if type(source) is str else [source]
    except (SyntaxError, ValueError):
        return False
    known = ChainMap(*reversed([scope for scope in scopes if scope is not None]))
    return all(
        is_proxy(known.get(node.id)) if type(node) is ast.Name else isinstance(node, _BUILDING) for node in nodes
    )


def _caller() -> str:
    return str(sys._getframe(2).f_globals.get("__name__"))


def _is_trusted(code: Any, caller: str, permits: Permits) -> bool:
    if caller == "doctest":  # its examples are the instructor's, unless this very check has read the student's
        return _READS_SOURCE not in permits.used
    return caller in _RUN_THEIR_OWN or ("importlib" in caller and is_installed_path(code.co_filename))
