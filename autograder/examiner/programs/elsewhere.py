"""The other ways in which a test runs a student's code: `subprocess`, `runpy` and `doctest`. Each is sent across."""

from __future__ import annotations

import doctest
import os
import runpy
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from types import CodeType, FrameType
from typing import Any

from autograder.bridge.types.rule import plain
from autograder.examiner.context import Context
from autograder.examiner.programs.project import Project
from autograder.examiner.programs.stand_ins import StandIn
from autograder.examiner.safe_files import open_within

_PASSED_THROUGH = ("subprocess", "os", "runpy", "autograder.testing.scripts", __name__)
_STREAMS = ("stdin", "stdout", "stderr")
_POPEN = signature(subprocess.Popen)


class Elsewhere:
    """Whatever program a test starts may run the student's files, so every one starts in the candidate."""

    def __init__(self, context: Context, project: Project, is_test_file: Callable[[str], bool]) -> None:
        self._context, self._project, self._is_test_file = context, project, is_test_file

    def install(self) -> None:
        """Functions are changed in place, since a test module may have imported them already."""
        _reroute(runpy.run_path, self._run_path)
        _reroute(runpy.run_module, self._run_module)
        _reroute(doctest.testmod, self._testmod)
        system = os.system

        def new(cls: type, *arguments: Any, **options: Any) -> Any:
            return self._start(*arguments, **options) if self._is_from_test() else object.__new__(cls)

        def call(command: str) -> int:
            return subprocess.call(command, shell=True) << 8 if self._is_from_test() else system(command)

        subprocess.Popen.__new__ = new  # type: ignore[method-assign]
        vars(os)["system"] = call

    def _is_from_test(self) -> bool:
        frame: Any = sys._getframe(1)
        while frame and frame.f_globals.get("__name__") in _PASSED_THROUGH:
            frame = frame.f_back
        return bool(frame) and self._is_test_file(frame.f_code.co_filename)

    def _theirs(self, text: str) -> str:
        return text.replace(self._project.folder, self._context.candidate_folder)

    def _start(self, *arguments: Any, **keywords: Any) -> Any:
        options = dict(_POPEN.bind(*arguments, **keywords).arguments)
        command, folder, streams = options.pop("args"), options.pop("cwd", None), dict[str, Any]()
        is_text = isinstance(command, str | bytes | os.PathLike)
        words = os.fsdecode(command).split(" ") if is_text else [os.fsdecode(word) for word in command]
        words = [word if word.startswith(self._project.folder) else self._theirs(word) for word in words]
        if words[0].endswith(".py"):  # what is handed in has lost its permission to be executed
            words.insert(0, sys.executable)
            is_text = is_text and bool(options.get("shell"))
        for name in (name for name in _STREAMS if hasattr(options.get(name), "fileno")):
            file = options.pop(name)
            if name == "stdin":
                content = file.read()
                streams[name] = content.encode() if isinstance(content, str) else content
            elif file not in (sys.stdout, sys.stderr):
                streams[name] = self._theirs(os.path.abspath(file.name))
        if options.get("env") is not None:
            options["env"] = {name: self._theirs(os.fsdecode(value)) for name, value in options["env"].items()}
        options.pop("preexec_fn", None)
        folder = None if folder is None else self._theirs(os.path.abspath(folder))
        start = self._context.ask("program", "starter")
        return _Started(self._context.ask("call", start, None, words, is_text, folder, streams, options))

    def _run_path(self, usual: Any, path_name: Any, *arguments: Any, **keywords: Any) -> Any:
        if not self._is_from_test():
            return usual(path_name, *arguments, **keywords)
        options = dict(zip(("init_globals", "run_name"), arguments, strict=False)) | keywords
        return self._run("run_path", self._theirs(os.path.abspath(path_name)), options)

    def _run_module(self, usual: Any, mod_name: str, *arguments: Any, **keywords: Any) -> Any:
        if not self._project.locate(mod_name):
            return usual(mod_name, *arguments, **keywords)
        options = dict(zip(("init_globals", "run_name", "alter_sys"), arguments, strict=False)) | keywords
        return self._run("run_module", mod_name, options)

    def _run(self, function: str, target: str, options: dict[str, Any]) -> Any:
        arguments = [self._theirs(str(each)) for each in sys.argv]
        return self._context.ask("program", "run", function, target, options, arguments)

    def execute(self, source: Any, caller: FrameType, scope: Any = None, *more: Any) -> bool:
        """`exec`, if the source is a student's file, which sees nothing of the test's. Returns whether it was."""
        if (path := self._file_of(source)) is None:
            return False
        is_the_tests = scope is None or scope is caller.f_globals
        given = {} if is_the_tests else dict(scope)
        name = (caller.f_globals if is_the_tests else scope).get("__name__", "builtins")
        found = plain(self._run("run_path", path, {"init_globals": given, "run_name": name}), dict)
        target = more[0] if more else caller.f_locals if scope is None else scope
        names = found.keys() & (self._project.solved_names | given.keys())
        module = os.path.relpath(path, self._context.candidate_folder)
        instructors = self._project.given_values(names - given.keys(), module)
        target.update({each: target.get(each, value) for each, value in instructors.items()})
        target.update({each: found[each] for each in names - instructors.keys()})
        return True

    def _file_of(self, source: Any) -> str | None:
        """The student's file that this text or code is the whole of."""
        for path in (path for path in self._context.job.files if self._project.is_students(path)):
            if isinstance(source, CodeType) and self._project.relative(source.co_filename) == path:
                return os.path.join(self._context.candidate_folder, path)
            if isinstance(source, str | bytes) and path.endswith(".py"):
                with suppress(OSError), open_within(self._project.folder, path, "rb") as file:
                    if file.read().split() == (source.encode() if isinstance(source, str) else source).split():
                        return os.path.join(self._context.candidate_folder, path)
        return None

    def _testmod(self, usual: Any, m: Any = None, **options: Any) -> Any:
        """The student's docstrings are code, and run on their side. The starter's examples must hold as well."""
        if type(m) is not StandIn:
            return usual(m, **options)
        counts = plain(self._context.ask("program", "doctest", m.__theirs__.theirs, options), tuple)
        failed, attempted = (plain(count, int) for count in counts)
        return doctest.TestResults(failed or usual(m, **options).failed, attempted)


class _Started:
    """A process in the candidate, with the methods of `Popen`."""

    def __init__(self, process: Any) -> None:
        self._process = process

    def __getattr__(self, name: str) -> Any:
        return getattr(self._process, name)

    def __enter__(self) -> _Started:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.__exit__(None, None, None)


def _reroute(function: Any, replacement: Callable[..., Any]) -> None:
    """Make the function call `replacement`, with a copy of its former self before its arguments."""
    usual = type(function)(function.__code__, function.__globals__, function.__name__, function.__defaults__)

    def call(*arguments: Any, _replacement: Any, _usual: Any, **keywords: Any) -> Any:
        return _replacement(_usual, *arguments, **keywords)

    function.__code__, function.__defaults__ = call.__code__, None
    function.__kwdefaults__ = {"_replacement": replacement, "_usual": usual}
