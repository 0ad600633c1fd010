"""A cell as its top-level statements, so that one bad statement need not take the others with it."""

from __future__ import annotations
import __future__

import ast
import inspect
import linecache
import re
import sys
from collections.abc import Iterator
from functools import cached_property, lru_cache
from types import CodeType
from typing import Any
from zlib import crc32

from autograder.pysource import lexical, names

_IS_MAIN = re.compile(r"__name__ (==|is|in) .*'__main__'.*|'__main__' (==|is|in) __name__")
_FILE_NAME = re.compile(r"[\w-]*\.[A-Za-z]\w{0,10}$")
_BLOCK_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_MAX_BLOCKS_JOINED = 40
_WRAPPING_MAGIC = re.compile(r"\A%%(?:time|capture) *$|^%time +", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*)[%!](?![= ]).*", re.MULTILINE)


class Statement:
    """`code` gives the value of an expression. Where the text is not Python, `error` stands in its place."""

    def __init__(self, node: ast.stmt | None, source: str, filename: str, flags: int = 0) -> None:
        self.node, self._source = node, source
        self.code: CodeType | None = None
        self.error: BaseException | None = None
        self.is_definition = isinstance(node, names.DEFINITIONS)
        self.is_import = isinstance(node, ast.Import | ast.ImportFrom)
        if node is not None:
            self.tree = ast.Expression(node.value) if type(node) is ast.Expr else ast.Module([node], [])
            self.mode = "eval" if type(node) is ast.Expr else "exec"
            self.flags = flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            try:
                self.code = compile(self.tree, filename, self.mode, self.flags, dont_inherit=True)
            except names.UNPARSABLE as error:
                self.error = error

    @property
    def is_harmless(self) -> bool:
        """It can neither crash nor hang, so no one need be told that it is about to run."""
        node = self.node
        if type(node) is ast.Import:
            return all(alias.name in sys.modules for alias in node.names)
        if type(node) is ast.Assign:
            return type(node.value) is ast.Constant and all(type(target) is ast.Name for target in node.targets)
        if type(node) is ast.FunctionDef and not node.decorator_list:
            defaults = (*node.args.defaults, *node.args.kw_defaults)
            return all(default is None or type(default) in (ast.Constant, ast.Name) for default in defaults)
        return False

    @property
    def is_stub(self) -> bool:
        """A function that has yet to be written."""
        may_be = type(self.node) is ast.FunctionDef and "NotImplementedError" in self.mentions
        return may_be and lexical.is_stub(self.text)

    @property
    def is_placeholder(self) -> bool:
        """A stub, or an assignment such as `answer = None`."""
        match self.node:
            case ast.Assign(value=ast.Constant(value)):
                return value is None or value is Ellipsis
        return self.is_stub

    @property
    def is_main_guard(self) -> bool:
        """`if __name__ == "__main__":`, without an `else`."""
        if type(self.node) is not ast.If or self.node.orelse or "__name__" not in self.mentions:
            return False
        test = self.node.test
        conditions = test.values if type(test) is ast.BoolOp and type(test.op) is ast.And else [test]
        return any(_IS_MAIN.fullmatch(ast.unparse(condition)) for condition in conditions)

    @cached_property
    def binds(self) -> frozenset[str]:
        """The global names that it may bind or delete."""
        return frozenset(names.bound_by(self.node) if self.node else ())

    @cached_property
    def mentions(self) -> frozenset[str]:
        """Its global names and attributes."""
        return frozenset(names.names_in(self.code))

    @cached_property
    def reads(self) -> frozenset[str]:
        """The global names among those that it mentions. Slower to find."""
        return frozenset(names.globals_read(self.code))

    @cached_property
    def flows(self) -> list[names.Flow]:
        return list(names.flows(self.node)) if self.node else []

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return names.nodes_in(self.node) if self.node else []

    @property
    def declared_globals(self) -> set[str]:
        """The names that its functions may bind through `global`."""
        return {name for node in self.nodes if type(node) is ast.Global for name in node.names}

    @property
    def calls(self) -> Iterator[tuple[str, set[str]]]:
        """For each call, the name that it begins with, and all the names in it."""
        for call in (node for node in self.nodes if type(node) is ast.Call):
            yield names.root_name(call), {node.id for node in ast.walk(call) if type(node) is ast.Name}

    @property
    def catches_errors(self) -> bool:
        may = "except" in self._source and any(type(node) is ast.ExceptHandler for node in self.nodes)
        return may or "suppress" in self.mentions

    @cached_property
    def file_names(self) -> set[str]:
        """The last parts of those of its strings that end like a file's name."""
        strings = (node.value for node in self.nodes if type(node) is ast.Constant and type(node.value) is str)
        return {found[0] for text in strings if (found := _FILE_NAME.search(text[-100:]))}

    def only_calls(self, name: str) -> bool:
        """Whether every use of the name is a call of it."""
        uses = sum(type(node) is ast.Name and node.id == name for node in self.nodes)
        called = (node.func for node in self.nodes if type(node) is ast.Call)
        return uses == sum(type(each) is ast.Name and each.id == name for each in called)

    @cached_property
    def text(self) -> str:
        """In a standard layout, without comments."""
        return ast.unparse(self.node) if self.node else self._source


def _parse(source: str, filename: str) -> list[ast.stmt]:
    try:
        return ast.parse(source, filename).body
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager

        source = re.sub(r"(?m)^(?=(?:pip|conda) install )", "%", source)
        if filename.startswith("<cell"):  # what such a magic wraps is then run statement by statement, like any cell
            source = _WRAPPING_MAGIC.sub("", source)
        python: str = TransformerManager().transform_cell(source)
        return ast.parse(python, filename).body


def _salvage(source: str, filename: str) -> Iterator[ast.stmt | BaseException]:
    """The top-level blocks that parse, and an error for each that does not."""
    lines = source.split("\n")
    starts = sorted({0, len(lines), *(number for number, line in enumerate(lines) if _BLOCK_START.match(line))})
    first = 0
    while first < len(starts) - 1:
        failure: BaseException | None = None
        # A decorator, or a long string or list, spans what look like several blocks.
        for last in range(first + 1, min(first + _MAX_BLOCKS_JOINED, len(starts))):
            try:
                nodes = _parse("\n".join(lines[starts[first] : starts[last]]), filename)
            except names.UNPARSABLE as error:
                failure = failure or error
                continue
            yield from (ast.increment_lineno(node, starts[first]) for node in nodes)
            first, failure = last, None
            break
        if failure:
            if isinstance(failure, SyntaxError):
                failure.lineno = (failure.lineno or 1) + starts[first]
            yield failure
            first += 1


def without_magics(source: str) -> str:
    """With `pass` on each line that has a magic or a shell command."""
    try:
        ast.parse(source)
    except names.UNPARSABLE:
        return _MAGIC.sub(r"\1pass", source)
    return source


def cell_filename(source: str, label: str = "cell") -> str:
    return f"<{label}-{crc32(source.encode(errors='replace')):08x}>"


def remember(source: str, label: str = "cell") -> str:
    """The file name under which tracebacks and `inspect` now find this cell."""
    filename = cell_filename(source, label)
    linecache.cache[filename] = (len(source), None, (source + "\n").splitlines(keepends=True), filename)
    return filename


@lru_cache(maxsize=4096)
def statements(source: str, label: str = "cell") -> tuple[Statement, ...]:
    """A cell's statements, magics included. `label` begins the file name that tracebacks show."""
    filename = remember(source, label)
    try:
        nodes: list[ast.stmt | BaseException] = [*_parse(source, filename)]
    except names.UNPARSABLE:
        nodes = list(_salvage(source, filename))
    flags = __future__.annotations.compiler_flag if "__future__ import annotations" in source else 0
    found = []
    for node in nodes:
        found.append(Statement(node if isinstance(node, ast.stmt) else None, source, filename, flags))
        if isinstance(node, BaseException):
            found[-1].error = node
    return tuple(found)


def imported_modules(source: str) -> Iterator[str]:
    """What it may import, anywhere. `from a import b` gives both `a` and `a.b`."""
    for statement in statements(source) if "import" in source else ():
        for node in statement.nodes:
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def execute(statement: Statement, namespace: dict[str, Any], code: CodeType | None = None) -> Any:
    """Run the statement, or `code` in its place, and return its value. It may `await`, as in Jupyter."""
    if (code := code or statement.code) is None:
        raise statement.error or SyntaxError()
    value = eval(code, namespace)
    if code.co_flags & inspect.CO_COROUTINE:
        import asyncio

        return asyncio.run(value)
    return value
