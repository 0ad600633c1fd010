"""Runs the top level of a test module one statement at a time, so that one which fails costs only what needs it."""

from __future__ import annotations
import __future__

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn
from zlib import crc32

from _pytest.assertion import rewrite

from autograder.bridge.objects import BINARY, library_name
from autograder.bridge.proxy import is_proxy
from autograder.examiner.programs.inert import imported
from autograder.pysource.names import names_in

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(eq=False)
class TopStatement:
    node: ast.stmt
    code: CodeType
    key: int  # by which the supervisor knows it, should it hang or crash

    @property
    def only_binds(self) -> bool:
        """Whether all that is lost when it fails is its names."""
        targets = self.node.targets if isinstance(self.node, ast.Assign) else ()
        is_plain = bool(targets) and all(isinstance(each, ast.Name) for each in targets)
        return is_plain or bool(imported(self.node)) or self.is_definition

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, _DEFINITIONS)


def compile_statements(file: str, name: str) -> list[TopStatement]:
    """With pytest's rewriting of asserts, and ours. Each name of an import is a statement of its own."""
    source = Path(file).read_bytes()
    tree = ast.parse(source, file)
    rewrite.rewrite_asserts(tree, source, file)
    futures = (each.name for node in tree.body if getattr(node, "module", "") == "__future__" for each in node.names)  # type: ignore[attr-defined]
    flags = sum({getattr(__future__, each).compiler_flag for each in futures})
    return [
        TopStatement(node, code, crc32(f"{name} {node.lineno}".encode()))
        for whole in tree.body
        for node in _split(whole)
        for code in [compile(ast.Module([node], []), file, "exec", flags, dont_inherit=True)]
    ]


def _split(node: ast.stmt) -> Iterator[ast.stmt]:
    if isinstance(node, ast.Import):
        yield from (ast.copy_location(ast.Import([alias]), node) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (ast.copy_location(ast.ImportFrom(node.module, [each], node.level), node) for each in node.names)
    elif isinstance(node, ast.Try) and (imports := imported(node)):
        for each in (part for whole in imports for part in _split(whole)):
            yield ast.copy_location(ast.Try([each], node.handlers, [], []), node)
    else:
        yield node


class Missing:
    """Stands for a name that a failed statement did not bind. Any use of it calls `fail`, which raises."""

    def __init__(self, error: BaseException, fail: Callable[[BaseException], NoReturn]) -> None:
        vars(self).update(__error__=error, __fail__=fail)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name[1:2] in ("_", "p"):  # pytest looks over every global
            raise AttributeError(name)
        self.__fail__(self.__error__)


def _use(missing: Missing, *_: Any, **__: Any) -> NoReturn:
    missing.__fail__(missing.__error__)
    raise missing.__error__


for _name in (*BINARY, *(f"__{name}__" for name in ("call", "bool", "iter", "len", "setattr", "str", "mro_entries"))):
    setattr(Missing, _name, _use)


def mark_missing(namespace: dict[str, Any], names: set[str], missing: Missing) -> None:
    for name in names:
        if not (issubclass(type(namespace.get(name)), ModuleType)):  # `import a.b` has failed, but `a` is there
            namespace[name] = missing


def missing_for(functions: list[Any], cls: type | None) -> Missing | None:
    """What a test lacks, if it or its fixtures mention such a name. The last of `functions` is the test's own."""
    pending, seen, test = [_inner(each) for each in functions], set(), _inner(functions[-1])
    while pending:
        function = pending.pop()
        if type(function) is FunctionType and function not in seen and not library_name(function):
            seen.add(function)
            for name in sorted(names_in(function.__code__)):
                if type(value := function.__globals__.get(name, getattr(cls, name, None))) is Missing:
                    return value
                pending.append(_inner(value))
    # A test that does nothing can only be there to show that its file's imports work.
    is_empty = type(test) is FunctionType and test.__code__.co_argcount == (cls is not None)
    if is_empty and all(name.startswith(("@", "_", "assert", "Assert")) for name in names_in(test.__code__)):
        return first_missing(test.__globals__)
    return None


def first_missing(namespace: dict[str, Any]) -> Missing | None:
    return next((value for value in namespace.values() if type(value) is Missing), None)


def _inner(function: Any) -> Any:
    function = getattr(function, "__func__", function) if not is_proxy(function) else None
    while type(function) is FunctionType and "__wrapped__" in vars(function):
        function = vars(function)["__wrapped__"]
    return function
