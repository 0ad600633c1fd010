"""Changes to libraries in the examiner, for the functions whose answer depends on which process asks.

Each sees the test's call as it is made, however the test spells it. With no bridge, each does what it always did.
"""

from __future__ import annotations

import ast
import builtins
import inspect
import sys
import tempfile
from collections.abc import Callable
from functools import partial, wraps
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from autograder.bridge.policy import Cause
from autograder.bridge.proxy import is_proxy
from autograder.examiner import probes, rewriting
from autograder.examiner.behaviour import short
from autograder.examiner.context import RUNNING
from autograder.examiner.endpoint import Bridge
from autograder.examiner.messages import Setup, module_names, printable
from autograder.examiner.patches import PATCHES, noting_delattr, noting_setattr

# They measure the process that calls them, and would find the student's code to cost nothing.
_METERS = {
    "time": "process_time process_time_ns thread_time thread_time_ns",
    "os": "times",
    "sys": "settrace setprofile getrefcount",
    "resource": "getrusage",
    "threading": "active_count enumerate",
    "tracemalloc": "start get_traced_memory take_snapshot",
    "cProfile": "Profile run runctx",
    "psutil": "Process",
    "memory_profiler": "memory_usage",
}
_CLOCKS = {"time": "time time_ns perf_counter perf_counter_ns monotonic", "timeit": "timeit repeat default_timer"}
_GENERATORS = {
    "random": "seed getstate setstate",
    "numpy.random": "seed get_state set_state",
    "torch": "manual_seed get_rng_state set_rng_state",
}
_CURRENT_FIGURE = "gca gcf gci get_fignums get_figlabels fignum_exists close clf cla xlim ylim xticks yticks"
_NEW_FIGURE = "figure subplots subplot axes"


def _wrap(module: ModuleType, names: str, replacement: Callable[..., Any], only_tests: bool = True) -> None:
    """`replacement` gets the bridge, the function's name, the function and its arguments."""

    def wrapped(name: str, function: Any) -> Any:
        @wraps(function, updated=())
        def call(*arguments: Any, **keywords: Any) -> Any:
            bridge = RUNNING.bridge
            if bridge and (not only_tests or bridge.permits.is_test_file(sys._getframe(1).f_code.co_filename)):
                return replacement(bridge, name, function, *arguments, **keywords)
            return function(*arguments, **keywords)

        return call

    for name in names.split():
        if isinstance(function := getattr(module, name, None), type):
            function.__init__ = wrapped(name, function.__init__)  # type: ignore[misc]
        elif function:  # a class may keep a builtin as its attribute, which must not turn into a method
            setattr(module, name, staticmethod(wrapped(name, function)))


def _meter(bridge: Bridge, name: str, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    raise bridge.permits.refuse(Cause.ONE_PROCESS, f"The test uses {name}, which sees only the test's own process.")


def _clock(bridge: Bridge, name: str, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    bridge.clock.note_reading()
    try:
        return function(*arguments, **keywords)
    finally:
        bridge.clock.note_reading()


def _generator(library: str, bridge: Bridge, name: str, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    bridge.surroundings.link(library)
    return function(*arguments, **keywords)


def _figure(bridge: Bridge, name: str, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """The current figure is the one that the student's code draws on.

    A test's new figure is made there only where the reference needs that, since the test may draw the answer in it.
    """

    def theirs() -> Any:
        bridge.permits.allow("figures")
        pyplot = bridge.request("import_module", "matplotlib.pyplot", ("__name__",))
        return bridge.request("call", bridge.request("getattr", pyplot, name), tuple(keywords.items()), *arguments)

    if bridge.keeps_graphs or any(map(is_proxy, arguments)):
        return theirs()
    if name == "figure":  # the student's code is to draw on an empty one
        theirs()
    is_the_tests_own = name in _NEW_FIGURE.split() or (arguments and arguments != ("all",))
    return function(*arguments, **keywords) if is_the_tests_own else theirs()


def _temporary(bridge: Bridge, name: str, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """A test's temporary files are made in the candidate's folder, so that one path serves both sides."""
    usual, tempfile.tempdir = tempfile.tempdir, bridge.files.theirs
    try:
        return function(*arguments, **keywords)
    finally:
        tempfile.tempdir = usual


def _log_handler(bridge: Bridge, name: str, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
    bridge.surroundings.hears_logs = True
    return function(*arguments, **keywords)


def _source(bridge: Bridge, name: str, function: Any, value: Any) -> Any:
    return bridge.request("source", value) if is_proxy(value) or value is bridge.special.student else function(value)


def _operand_text(value: object) -> str:
    try:
        return printable(short(value), 240).replace("\n", "\\n")
    except Exception:
        return f"<{type(value).__name__}>"


def _adapt_pytests_asserts(rewrite: ModuleType) -> None:
    rewrite_asserts = rewrite.rewrite_asserts
    vars(rewrite)["rewrite_asserts"] = lambda tree, *more: rewrite_asserts(rewriting.rewrite_module(tree), *more)
    # pytest prints each operand of a failed assert in full before it shortens it, which costs more than the check.
    vars(rewrite)["_saferepr"] = _operand_text


def _adapt(module: ModuleType) -> None:
    name = module.__name__
    if name in _METERS:
        _wrap(module, _METERS[name], _meter)
    if name in _CLOCKS:
        _wrap(module, _CLOCKS[name], _clock)
    if name in _GENERATORS:
        _wrap(module, _GENERATORS[name], partial(_generator, name), only_tests=False)
    if name == "matplotlib.pyplot":
        _wrap(module, f"{_CURRENT_FIGURE} {_NEW_FIGURE}", _figure)
    if name == "tempfile":
        _wrap(module, "NamedTemporaryFile TemporaryDirectory mkstemp mkdtemp mktemp gettempdir", _temporary)
    if name == "logging":
        _wrap(module, "Handler", _log_handler, only_tests=False)
    if name == "autograder.testing.probing":
        vars(module).update(run_elsewhere=probes.run_in_candidate)
    if name == "_pytest.assertion.rewrite":
        _adapt_pytests_asserts(module)
    if name == "inspect":
        _wrap(module, "getsourcelines", _source, only_tests=False)
    if name in ("unittest.mock", "mock.mock", "_pytest.monkeypatch"):
        vars(module).update(setattr=noting_setattr, delattr=noting_delattr)


def install(setup: Setup) -> None:
    """Before any test is loaded. The tests, and the modules beside them, are rewritten as they are imported."""
    if sys.platform != "win32":
        import resource  # noqa: F401 - built in, so the loader below would never see it
    vars(builtins).update(rewriting.HELPERS)
    PATCHES.given_modules = module_names(setup.given_files)
    for module in list(sys.modules.values()):
        if inspect.ismodule(module) and sys.modules.get(module.__name__) is module:
            _adapt(module)
    execute, to_code = SourceFileLoader.exec_module, SourceFileLoader.source_to_code

    def exec_module(loader: Any, module: ModuleType) -> None:
        execute(loader, module)
        _adapt(module)

    def source_to_code(loader: Any, data: Any, path: Any, *more: Any, **options: Any) -> Any:
        if str(path).startswith(setup.folders):
            data = rewriting.rewrite_module(ast.parse(data, path))
        return to_code(loader, data, path, *more, **options)

    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign,assignment]
    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign,assignment]
