"""Files that one side writes for the other. Each side has its own folder, so a student cannot edit a test's data."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePath
from typing import Any

from autograder.bridge.objects import is_installed_path
from autograder.bridge.policy import Permits
from autograder.examiner.paths import HANDED_OVER, PathTranslator
from autograder.examiner.safe_files import CODE, copy_file, open_within, parent_of, remove
from autograder.sandbox.folder import walk

Listing = dict[str, tuple[int, int]]  # each file's time and size
_FOLDER = (0, -1)
_LOOKS = frozenset({"open", "os.listdir", "os.scandir", "os.mkdir", "os.remove", "os.rename", "sqlite3.connect"})
_REQUESTS_WATCHED = 100
USES_FILES = "uses files"
_SEEKS_A_MODULE = "seeks a module"
READS_GIVEN = "reads the given "
_LIBRARY_FOLDERS = (".cache", ".config", ".ipython", HANDED_OVER)


class FileExchange:
    """Keeps the two folders alike during the checks that, in the reference's run, had anything to do with files."""

    def __init__(
        self,
        permits: Permits,
        theirs: str,
        given: Iterable[str] = (),
        hidden: Iterable[str] = (),
        test_folders: tuple[str, ...] = (),
    ) -> None:
        self._permits, self._ours, self.theirs = permits, os.getcwd(), theirs
        self._given, self._hidden, self._test_folders = set(given), set(hidden), test_folders
        self._protected = self._given | self._hidden  # from what the student's code writes
        self._paths = PathTranslator(permits, self._ours, theirs, self._hidden, test_folders)
        # The only files that cross although a library here might run them, or None in the reference's run.
        self.allowed_code: frozenset[str] | None = frozenset()
        self.code_files: set[str] = set()  # those that have crossed in that run
        self._seen: dict[str, Listing] = {}
        self._active, self._watched = False, list[str]()
        self._originals: dict[str, bytes] = {}  # of the given files that the student's code has edited in this check
        self._isolated = self.bent = False
        self._requests, self._takes_edits = 0, True

    def watch_tests(self, is_busy: Callable[[], bool]) -> None:
        """In the reference's run: note which checks look into their folder, even for what is not there."""

        def look(path: Any) -> None:
            if isinstance(path, str | PurePath | None) and not is_busy():
                name = os.path.relpath(path or ".", self._ours)
                if not name.startswith(".."):
                    self._permits.allow(READS_GIVEN + name if name in self._protected else USES_FILES)

        def looking(function: Any) -> Any:
            def call(path: Any, *arguments: Any, **options: Any) -> Any:
                look(path)
                return function(path, *arguments, **options)

            for support in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                support.add(call) if function in support else None
            return call

        sys.addaudithook(lambda event, arguments: look(arguments[0]) if event in _LOOKS else None)
        os.stat, os.lstat = looking(os.stat), looking(os.lstat)

    def has_module(self, path: str) -> bool:
        """Whether that file is here. A check that only asks this needs the folders alike only as it begins."""
        self._permits.allow(_SEEKS_A_MODULE)
        return os.access(path, os.F_OK)  # which `watch_tests` does not see

    def is_secret(self, path: str) -> bool:
        path = os.path.realpath(path)
        for home in filter(None, (self._ours, self.theirs, *self._test_folders[:1])):
            if (path + "/").startswith(home + "/"):
                return os.path.relpath(path, home) in self._hidden
        return path.startswith(self._test_folders) or not is_installed_path(path)

    def begin_check(self, isolated: bool) -> None:
        for name, content in self._originals.items():
            with open_within(self._ours, name, "wb") as file:
                file.write(content)
        self._originals.clear()
        self._isolated, self.bent, self._requests = isolated, False, 0
        self._active = bool(self.theirs) and self._permits.expects(USES_FILES)
        read = self._given if self._permits.recording else self._given & self._permits.named(READS_GIVEN)
        self._watched = [name for name in read if not name.endswith(CODE)]
        self._given_seen = self._given_now()
        if self._active or (self.theirs and self._permits.expects(_SEEKS_A_MODULE)):
            self._copy(self.theirs, self._ours)

    @property
    def is_in_use(self) -> bool:
        """Whether this check's requests carry files."""
        return self._active or bool(self._watched)

    def end_check(self) -> None:
        self._active, self._watched = False, []

    def before(self, request: tuple[Any, ...]) -> tuple[Any, ...]:
        """Returns the request as it is to be sent."""
        self._requests += 1
        if self._permits.recording:  # a check that has made many calls with no sign of a file need not look after each
            is_worth_it = self._requests < _REQUESTS_WATCHED or USES_FILES in self._permits.used
            self._active = bool(self.theirs) and (is_worth_it or request[0] == "end_check")
        if self._active:
            self._copy(self._ours, self.theirs)
        return self._paths.translate_call(request) if request[0] == "call" else request

    @contextmanager
    def edits_undone(self) -> Iterator[None]:
        """For a statement that has run here, and now runs there too. It must not append to a file twice."""
        self._takes_edits = False
        try:
            yield
        finally:
            self._takes_edits = True
        if self._active:
            now, before = self._listing(self.theirs), self._seen[self.theirs]
            for name, entry in self._seen[self._ours].items():
                if name in before and now.get(name) != before[name]:
                    with suppress(OSError):
                        self._follow(self._ours, self.theirs, name, entry)
        self._given_seen = self._given_now()

    def after(self) -> None:
        if not self._takes_edits:
            return
        if self._active:
            self._copy(self.theirs, self._ours)
        if self._watched and (now := self._given_now()) != self._given_seen:
            before, self._given_seen = self._given_seen, now
            for name in (name for name in self._watched if now[name] != before[name]):
                self._take_edit(name, exists=now[name] is not None)

    def _given_now(self) -> dict[str, tuple[int, int] | None]:
        found: dict[str, tuple[int, int] | None] = dict.fromkeys(self._watched)
        for name in found:
            with suppress(OSError):
                status = os.lstat(os.path.join(self.theirs, name))
                found[name] = status.st_mtime_ns, status.st_size
        return found

    def _take_edit(self, name: str, exists: bool) -> None:
        """The test sees an edit to a given file that its own call has made, until the check ends."""
        is_expected = self._permits.allow(f"edits {name}")
        if is_expected or not self._isolated:
            self.bent |= not is_expected
            with suppress(OSError):
                if name not in self._originals:
                    with open_within(self._ours, name, "rb") as file:
                        self._originals[name] = file.read()
                remove(self._ours, name)
                copy_file(self.theirs, name, self._ours, name) if exists else None

    def _listing(self, folder: str) -> Listing:
        return {
            path[len(folder) + 1 :]: _FOLDER if stat.S_ISDIR(status.st_mode) else (status.st_mtime_ns, status.st_size)
            for path, status in walk(folder)
            if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
        }

    def _copy(self, source: str, target: str) -> None:
        with suppress(OSError):  # the student's code may be changing the folder even now
            if not self._seen:
                self._seen = {self._ours: self._listing(self._ours), self.theirs: {}}
            before, now = self._seen[source], self._listing(source)
            self._seen[source] = now
            protected = self._hidden if source == self._ours else self._protected
            for name in sorted(before.keys() | now.keys(), key=lambda name: (name in now, -len(name))):
                if before.get(name) == now.get(name) or now.get(name) == self._seen[target].get(name) == _FOLDER:
                    continue
                if name not in protected and (source == self._ours or self._may_come(name)):
                    self._permits.allow(USES_FILES)
                    with suppress(OSError):
                        self._follow(source, target, name, now.get(name))

    def _may_come(self, name: str) -> bool:
        """This folder is also the examiner's home, where libraries look for settings and modules."""
        if not (name.endswith(CODE) or name.startswith(".") or "__pycache__" in name):
            return True
        if self.allowed_code is None and "__pycache__" not in name and not name.startswith(_LIBRARY_FOLDERS):
            self.code_files.add(name)
        return name in (self.allowed_code or self.code_files)

    def _follow(self, source: str, target: str, name: str, entry: tuple[int, int] | None) -> None:
        if entry is None:
            self._seen[target].pop(name, None)
            remove(target, name)
        elif entry == _FOLDER:
            with parent_of(target, f"{name}/", create=True):
                while name:  # the folders above it now exist too
                    self._seen[target][name], name = _FOLDER, os.path.dirname(name)
        else:
            self._seen[target][name] = copy_file(source, name, target, name)
