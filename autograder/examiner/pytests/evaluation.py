"""`eval` and `exec` in a test module. Text that the reference did not give may be the student's: it runs there."""

from __future__ import annotations

import builtins
import sys
from typing import Any

from autograder.bridge.proxy import is_proxy
from autograder.examiner.endpoint import Bridge
from autograder.examiner.handed_in import may_run, refuse_to_run
from autograder.pysource.lexical import words

_READS = "evaluates with "


def evaluate_text(bridge: Bridge, function: str, source: Any, outer: Any = None, inner: Any = None) -> Any:
    """`function` is "eval" or "exec". Call it in the place of that builtin."""
    permits, is_chosen = bridge.permits, outer is not None
    if is_chosen and not isinstance(outer, dict):  # `vars(student)`
        return bridge.request("evaluate", function, source, (), dict(inner or {}))
    if not is_chosen:
        outer, inner = sys._getframe(1).f_globals, sys._getframe(1).f_locals if inner is None else inner
    if may_run(permits, source):
        permits.used.update(_READS + word for word in words(source if type(source) is str else ""))
        return getattr(builtins, function)(source, outer, inner)
    if type(source) is not str or (function == "exec" and not is_chosen):
        raise refuse_to_run(permits)
    if is_chosen:  # the test picked these names for the text to use
        outer.pop("__builtins__", None)
        return bridge.request("evaluate", function, source, (outer, inner), {})
    read = permits.named(_READS)
    scope = {name: value for name, value in {**outer, **inner}.items() if name in read or is_proxy(value)}
    return bridge.request("evaluate", function, source, (scope,), {})
