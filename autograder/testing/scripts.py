"""Running a student's script as a user would, and comparing what it prints."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from autograder.testing.mismatch import Mismatch
from autograder.testing.plain import as_number

__tracebackhide__ = True

_IGNORABLE = ("spacing", "case", "prompts")
_PROMPT = re.compile("\x02([^\x03]*)\x03")
# Runs the script as `python script.py` does, but marks where each prompt of `input` begins and ends.
_LAUNCHER = """
import builtins, os, runpy, sys
builtins.input = lambda prompt="", ask=input: ask(f"\\x02{prompt}\\x03")
del sys.argv[0]
sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@dataclass(frozen=True)
class ScriptRun:
    """What came of running a script."""

    stdout: str
    stderr: str
    exit_code: int
    files: dict[str, bytes]  # those that it wrote or changed, by their path
    stdout_without_prompts: str


def run_script(
    script: str, *arguments: object, stdin: str = "", files: Mapping[str, str | bytes] | None = None
) -> ScriptRun:
    """Run it in a process of its own, with `files` laid beside it. Those, and any that it makes, are then removed."""
    displaced = {name: Path(name).read_bytes() for name in files or () if os.path.isfile(name)}
    at_first = dict(_listing())
    for name, content in (files or {}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    before = dict(_listing())
    command = [sys.executable, "-B", "-c", _LAUNCHER, script, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if type(done.stdout) is not str or type(done.stderr) is not str:
        raise Mismatch(f"{script} gave no text as its output")
    after = dict(_listing())
    written = {name: Path(name).read_bytes() for name in after if after[name] != before.get(name)}
    for name in after.keys() - at_first.keys():
        os.remove(name)
    for name, content in displaced.items():
        Path(name).write_bytes(content)
    stdout, exit_code = done.stdout, int(as_number(done.returncode))
    return ScriptRun(_PROMPT.sub(r"\1", stdout), done.stderr, exit_code, written, _PROMPT.sub("", stdout))


def _listing() -> Iterator[tuple[str, tuple[int, int]]]:
    for parent, folders, names in os.walk("."):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        for path in (Path(parent, name) for name in names):
            yield path.as_posix(), (path.lstat().st_mtime_ns, path.lstat().st_size)


def assert_output(actual: ScriptRun | str, expected: str, *, ignore: Collection[str] = ()) -> None:
    """Compare line by line, and say where the first difference is. A final line break never counts.

    `ignore` may hold "spacing" (blank lines and the amount of space), "case", and "prompts" (those of `input`).
    """
    ignore = [ignore] if isinstance(ignore, str) else ignore
    if unknown := [each for each in ignore if each not in _IGNORABLE]:
        raise ValueError(f"assert_output cannot ignore {unknown[0]!r}. It can ignore {', '.join(_IGNORABLE)}.")
    if type(actual) is ScriptRun:
        text = actual.stdout_without_prompts if "prompts" in ignore else actual.stdout
        crash = actual.stderr.strip().splitlines()[-1:] if actual.exit_code else []
    elif type(actual) is not str:
        raise Mismatch("the output is not text", actual, expected)
    elif "prompts" in ignore:
        raise ValueError("Prompts are known only in what run_script returns. Pass that, and not its text.")
    else:
        text, crash = actual, []
    for got, wanted in zip_longest(_lines(text, ignore), _lines(expected, ignore)):
        if not (got and wanted and got[2] == wanted[2]):
            stopped = "".join(f" (the script stopped with {line})" for line in crash)
            raise Mismatch(_difference(got, wanted) + stopped, text, expected)


_Line = tuple[int, str, str]  # its number, its text, and what is compared


def _lines(text: str, ignore: Collection[str]) -> Iterator[_Line]:
    for number, line in enumerate(text.splitlines(), 1):
        key = " ".join(line.split()) if "spacing" in ignore else line
        if key or "spacing" not in ignore:
            yield number, line, key.casefold() if "case" in ignore else key


def _difference(got: _Line | None, wanted: _Line | None) -> str:
    if got is None:
        return f"the output ends too early: {wanted and wanted[1]!r} should come next"
    if wanted is None:
        return f"line {got[0]} of the output is one too many: {got[1]!r}"
    same = len(os.path.commonprefix([got[2], wanted[2]]))
    column = f", column {same + 1}" if len(got[1]) == len(got[2]) else ""
    return f"the output differs at line {got[0]}{column}: it is {got[1]!r}, but should be {wanted[1]!r}"
