"""The working folder, as seen by code that was written on another machine."""

from __future__ import annotations

import builtins
import errno
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import update_wrapper
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from autograder.bridge.objects import is_installed
from autograder.pysource.lexical import OWN_MACHINE

_USUAL_FOLDERS = r"/(?:Desktop|Documents|Downloads|Dropbox|OneDrive)\b"
_MAKE_FOLDERS = ("mkdir", "makedirs")
_TAKE_A_PATH = [(builtins, "open"), (io, "open")]
_TAKE_A_PATH += [(os, name) for name in ("stat", "listdir", "scandir", "chdir", *_MAKE_FOLDERS)]
_COMPILED_OPENERS = ("sqlite3", "_sqlite3", "dbm", "shelve")  # in the standard library
_PATH_IN_TEXT = re.compile(rf"""(?:{OWN_MACHINE})[^'"\n:]*?\.\w+(?![\w/\\.])""")

_redirections: list[PathRedirection] = []  # the last is in force


def see_path(value: Any, root: str, writes: bool) -> Any:
    """The student's code passes through here what it gives to a call such as `cv2.imread`, whose `root` is "cv2".

    A compiled library opens files by itself, so it must be given the path on this machine.
    """
    cls = type(value)
    if not (_redirections and (cls is str or issubclass(cls, Path)) and _redirections[-1].is_foreign(str(value))):
        return value
    frame = sys._getframe(1)
    called = frame.f_locals.get(root, frame.f_globals.get(root))
    if not (os.path.splitext(value)[1] and _is_of_a_library(called)) or os.access(value, os.F_OK):
        return value
    # Opening a database makes it, if it is not there.
    local = _redirections[-1].local(value, is_new=writes) or _redirections[-1].local(value, is_new=True)
    return cls(local) if local else value


def _is_of_a_library(value: Any) -> bool:
    """Whether this module, function or object may open files other than through Python's own functions."""
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or "builtins"
    package = str(home).partition(".")[0]
    if package in sys.stdlib_module_names:
        return package in _COMPILED_OPENERS
    return package != "__main__" and is_installed(sys.modules.get(package))


def missed_a_path(error: BaseException) -> bool:
    """Whether the error names a file on the student's machine that is here too, so that it was not redirected."""
    paths = _PATH_IN_TEXT.findall(str(error)[:2000].replace("\\\\", "\\")) if _redirections else []
    if _redirections and "unable to open database file" in str(error):  # SQLite does not say which
        return _redirections[-1].is_needed
    return any(_redirections[-1].local(path, is_new=False) for path in paths)


class PathRedirection:
    """Leads a path on the student's own machine or drive to the same file in the working folder."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.is_needed = False  # the code is known to name a folder on the student's machine
        self._elsewhere = re.compile(f"{OWN_MACHINE}|{re.escape(os.path.expanduser('~'))}{_USUAL_FOLDERS}")
        self._bases: set[tuple[str, ...]] = set()  # the folders there that turned out to stand for this one

    def install(self) -> None:
        """Wrap the functions through which Python code reaches files. Each tries the path as given first."""
        _redirections.append(self)
        wrappers = {function: _Redirected(function, self) for function in {getattr(*each) for each in _TAKE_A_PATH}}
        for module, name in _TAKE_A_PATH:
            setattr(module, name, wrappers[getattr(module, name)])
        # `np.loadtxt` and its relatives took their `open` when NumPy was imported.
        import_module("numpy.lib._datasource")._file_openers._file_openers[None] = builtins.open

    def is_foreign(self, path: str) -> bool:
        start = self._elsewhere.match(path)
        return bool(start and (start[0].startswith(self._folder) or not path.startswith(self._folder)))

    def local(self, path: object, is_new: bool) -> str | None:
        """The path here that ends as this one does, if there is one. `is_new` says that the file is to be written."""
        text = os.fspath(path) if isinstance(path, str | os.PathLike) else None
        if not isinstance(text, str) or not self.is_foreign(text):
            return None
        parts = tuple(part for part in re.split(r"[\\/]", text) if part not in ("", "."))
        if any(part.startswith(".") for part in parts):  # a library looks for its own settings
            return None
        for cut in range(1, len(parts) + 1):
            here = os.path.join(self._folder, *parts[cut:])
            if parts[:cut] in self._bases or (parts[cut:] and os.access(here, os.F_OK)):
                self._bases.add(parts[:cut])
                if os.access(os.path.dirname(here) if is_new else here, os.F_OK):
                    return here
        if is_new:
            return os.path.join(self._folder, parts[-1])
        namesakes = [
            os.path.join(parent, parts[-1]) for parent, _, files in os.walk(self._folder) if parts[-1] in files
        ]
        return namesakes[0] if len(namesakes) == 1 else None


class _Redirected:
    """It equals the function that it wraps, since `os.supports_fd` and the like are sets of functions."""

    def __init__(self, function: Callable[..., Any], redirection: PathRedirection) -> None:
        self._function, self._redirection = function, redirection
        update_wrapper(self, function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self._function(*arguments, **keywords)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.EACCES, errno.EPERM, errno.EROFS):
                raise
            mode = arguments[1] if len(arguments) > 1 else keywords.get("mode", "")
            is_new = self._function.__name__ in _MAKE_FOLDERS or str(mode).startswith(("w", "a", "x"))
            local = self._redirection.local(arguments[0], is_new) if arguments else None
            if local is None:
                raise
        return self._function(local, *arguments[1:], **keywords)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._function

    def __hash__(self) -> int:
        return hash(self._function)

    def __reduce__(self) -> str:
        return self._function.__name__


class HandedInFiles:
    """Keeps a student's files, such as trained weights, from being overwritten by code that runs on after a failure."""

    def __init__(self, folder: str, names: Iterable[str]) -> None:
        self._paths = [Path(folder, name) for name in names]
        self._copies: dict[Path, tuple[tuple[int, int] | None, bytes]] = {}

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Undo whatever the block does to them."""
        for path in self._paths:
            if (version := _version(path)) is None:
                self._copies.pop(path, None)
            elif path not in self._copies or self._copies[path][0] != version:
                self._copies[path] = version, path.read_bytes()
        try:
            yield
        finally:
            for path, (version, content) in self._copies.items():
                if _version(path) != version:
                    with suppress(OSError):
                        path.write_bytes(content)


def _version(path: Path) -> tuple[int, int] | None:
    return ((status := path.stat()).st_mtime_ns, status.st_size) if path.is_file() else None
