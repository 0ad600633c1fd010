"""The state of a process that a test and the student's code would share, were they one: generators, settings, folder.

Each end reports what its own code has changed since the last message. What the candidate reports is hostile, so each
`write` takes only what is harmless.
"""

from __future__ import annotations

import ctypes
import decimal
import gc
import logging
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.bridge.ambient import PYTHON_GENERATOR
from autograder.bridge.codec import PLAIN
from autograder.bridge.types.rule import plain

GENERATORS = ("random", "numpy.random", "torch")
_NUMPY_GENERATOR: Any = vars(np.random.mtrand)["_rand"]
_TWISTER_BYTES = 625 * 4  # 624 words and a position
_ENVIRONMENT: dict[Any, Any] = vars(os.environ)["_data"]
_LOADS_CODE = re.compile("LD_|PYTHON|PYTEST|PATH|BASH|ENV$|MPL|GCONV")
_HIDDEN = "(changed by the student's code)"


@dataclass(frozen=True)
class Setting:
    """`write` takes the value that the sender had before, and the one that it has now."""

    library: str
    read: Callable[[], Any]  # runs for every message, so it is quick
    write: Callable[[Any, Any], object]
    portable: Callable[[], Any] | None = None  # where what `read` gives is only good for comparing
    bends: bool = False  # whether it could change the inputs or expected values that a test works out
    defuse: Callable[[Any], Any] = lambda value: value  # for a value from the candidate


def _raw(start: int) -> Callable[[], bytes]:
    """Reading a generator's memory takes a thirtieth of the time of asking it for its state."""
    return memoryview((ctypes.c_char * _TWISTER_BYTES).from_address(start)).tobytes


def _set_numpy_generator(_: Any, state: Any) -> None:
    if not 0 <= plain(state[2], int) <= 624:  # NumPy would index a buffer with it, unchecked
        raise ValueError("a position outside the generator's state")
    _NUMPY_GENERATOR.set_state(plain(state, tuple))


def _plain_items(mapping: Any) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if type(value) in PLAIN}


def _differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((name, value) for name, value in _plain_items(new).items() if old.get(name) != value)


def _set_environment(old: dict[str, str], new: dict[str, str]) -> None:
    for name in old.keys() - new.keys():
        os.environ.pop(name, None)
    os.environ.update(_differences(old, new))


def _text_environment(environment: dict[Any, Any]) -> dict[str, str]:
    return {os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()}


def _defuse_environment(environment: dict[Any, Any]) -> dict[str, str]:
    """A changed value still differs from the old one, but names no code for this process to load."""
    items = _text_environment(environment).items()
    return {name: f"{_HIDDEN} {hash(value)}" if _LOADS_CODE.match(name) else value for name, value in items}


def _set_decimal_context(_: Any, new: Any) -> None:
    context = decimal.getcontext()
    context.prec, context.rounding = new


def _set_filters(old: Any, new: Any) -> None:
    for action, message, category, module, line in reversed([each for each in new if each not in old]):
        texts = (getattr(each, "pattern", each) or "" for each in (message, module))
        warnings.filterwarnings(action, next(texts), category, next(texts), line)
    for gone in (each for each in old if each not in new and each in warnings.filters):
        warnings.filters.remove(gone)  # type: ignore[attr-defined]


def _set_path(old: Any, new: Any) -> None:
    sys.path[:] = [each for each in sys.path if each in new or each not in old] + [e for e in new if e not in old]


def _set_arguments(_: Any, new: Any) -> None:
    sys.argv[:] = [plain(each, str) for each in new]


def _torch() -> Any:
    return sys.modules["torch"]


def _pandas_options() -> dict[str, Any]:
    options = sys.modules["pandas._config.config"]._global_config
    return {"display": options["display"].copy(), "mode": options["mode"].copy()}


def _set_pandas_options(old: Any, new: Any) -> None:
    for group in ("display", "mode"):
        for name, value in _differences(old[group], new[group]):
            sys.modules["pandas"].set_option(f"{group}.{name}", value)


def _plot_settings() -> dict[str, Any]:
    """As they are stored. Any other way to copy them runs Python code for each of the 300, and picks a backend."""
    return dict(dict.items(sys.modules["matplotlib"].rcParams))


def _set_plot_settings(old: Any, new: Any) -> None:
    changed = {name: value for name, value in new.items() if old.get(name) != value}
    changed.pop("backend", None)  # a module's name
    sys.modules["matplotlib"].rcParams.update(changed)


def _data_items(mapping: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if type(value) in PLAIN or type(value) is list}


SETTINGS = {
    "random": Setting(
        "random",
        _raw(id(PYTHON_GENERATOR) + object.__basicsize__),
        lambda _, state: PYTHON_GENERATOR.setstate(state),
        PYTHON_GENERATOR.getstate,
    ),
    "numpy.random": Setting(
        "numpy",
        _raw(_NUMPY_GENERATOR._bit_generator.ctypes.state_address),
        _set_numpy_generator,
        _NUMPY_GENERATOR.get_state,
    ),
    "torch": Setting(
        "torch",
        lambda: _torch().default_generator.get_state().numpy().tobytes(),
        lambda _, state: _torch().default_generator.set_state(_torch().tensor(np.frombuffer(state, np.uint8))),
    ),
    "gradients": Setting("torch", lambda: _torch().is_grad_enabled(), lambda _, on: _torch().set_grad_enabled(on)),
    "default dtype": Setting(
        "torch", lambda: _torch().get_default_dtype(), lambda _, new: _torch().set_default_dtype(new), bends=True
    ),
    "float errors": Setting("numpy", np.geterr, lambda _, new: np.seterr(**new)),
    "print options": Setting(
        "numpy", np.get_printoptions, lambda old, new: np.set_printoptions(**dict(_differences(old, new))), bends=True
    ),
    "recursion limit": Setting("sys", sys.getrecursionlimit, lambda _, new: sys.setrecursionlimit(new)),
    "collector": Setting("gc", gc.isenabled, lambda _, on: gc.enable() if on else gc.disable()),
    "log level": Setting("logging", lambda: logging.root.level, lambda _, new: logging.root.setLevel(new)),
    "decimal context": Setting(
        "decimal", lambda: ((each := decimal.getcontext()).prec, each.rounding), _set_decimal_context, bends=True
    ),
    "environment": Setting(
        "os",
        _ENVIRONMENT.copy,
        lambda old, new: _set_environment(_text_environment(old), _text_environment(new)),
        bends=True,
        defuse=_defuse_environment,
    ),
    "warning filters": Setting("warnings", lambda: tuple(warnings.filters), _set_filters),
    "import path": Setting(
        "sys", lambda: tuple(sys.path), _set_path, defuse=lambda path: [f"/{_HIDDEN} {hash(each)}" for each in path]
    ),
    "arguments": Setting("sys", lambda: list(sys.argv), _set_arguments),
    "folder": Setting("os", os.getcwd, lambda _, new: os.chdir(new), bends=True),
    "pandas options": Setting("pandas", _pandas_options, _set_pandas_options, bends=True),
    "plot settings": Setting("matplotlib", _plot_settings, _set_plot_settings),
}
# These hold objects that cannot cross. And pytest puts the case's id, which may spell out values, in the environment.
_SENDABLE: dict[str, Callable[[Any], Any]] = {
    "environment": lambda names: {name: each for name, each in names.items() if "PYTEST" not in os.fsdecode(name)},
    "print options": _plain_items,
    "plot settings": _data_items,
    "pandas options": lambda options: {group: _plain_items(each) for group, each in options.items()},
}
_OPTIONAL = ("torch", "pandas", "matplotlib")


def _read(setting: Setting) -> Any:
    try:
        return setting.read()
    except Exception:  # such as a folder that was removed, or a library that is still loading
        return None


class ProcessState:
    """What this process's settings were when the other side last heard of them."""

    def __init__(self) -> None:
        self.mark()

    def mark(self) -> None:
        self._loaded = [library in sys.modules for library in _OPTIONAL]
        self.names = [name for name, setting in SETTINGS.items() if setting.library in sys.modules]
        self._readers = [SETTINGS[name].read for name in self.names]
        self._known = self._now()

    def _now(self) -> list[Any]:
        try:
            return [read() for read in self._readers]
        except Exception:
            return [_read(SETTINGS[name]) for name in self.names]

    def forget(self, name: str) -> None:
        """The next `changes` reports this generator, whether it has moved or not."""
        self._follow_imports()
        self._known[self.names.index(name)] = b""

    def _follow_imports(self) -> None:
        if self._loaded != [library in sys.modules for library in _OPTIONAL]:
            known = dict(zip(self.names, self._known, strict=True))
            self.mark()
            self._known = [known.get(name, now) for name, now in zip(self.names, self._known, strict=True)]

    def changes(self) -> list[tuple[str, Any]]:
        """Each setting that has changed, with its old value. `value_of` gives the new one."""
        self._follow_imports()
        now = self._now()
        with suppress(Exception):  # an option may hold an array
            if now == self._known:
                return []
        before, self._known = self._known, now
        return [
            (name, None if name in GENERATORS else _sendable(name, old))
            for name, old, new in zip(self.names, before, now, strict=True)
            if old is not None and new is not None and old != new
        ]

    def write(self, name: str, old: Any, new: Any) -> None:
        """Take on the other side's change, which is then not reported back."""
        __import__(SETTINGS[name].library)
        SETTINGS[name].write(old, new)
        self._follow_imports()
        self._known[self.names.index(name)] = _read(SETTINGS[name])


def _sendable(name: str, value: Any) -> Any:
    return _SENDABLE[name](value) if name in _SENDABLE and value is not None else value


def value_of(name: str) -> Any:
    setting = SETTINGS[name]
    return setting.portable() if setting.portable else _sendable(name, _read(setting))
