"""A cell as its top-level statements, so that one bad statement need not take the others with it."""

from __future__ import annotations
import __future__

import ast
import dis
import linecache
import re
import sys
from collections.abc import Iterator
from functools import cached_property, lru_cache
from types import CodeType
from zlib import crc32

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_OWN_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_BLOCK_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_MAX_BLOCKS_JOINED = 40


class Statement:
    """`code` gives the value of an expression. Where the text is not Python, `error` stands in its place."""

    def __init__(self, node: ast.stmt | None, source: str, filename: str, flags: int = 0) -> None:
        self.node, self._source = node, source
        self.code: CodeType | None = None
        self.error: BaseException | None = None
        if node is not None:
            alone = ast.Expression(node.value) if type(node) is ast.Expr else ast.Module([node], [])
            mode = "eval" if type(node) is ast.Expr else "exec"
            try:
                self.code = compile(alone, filename, mode, flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
            except _UNPARSABLE as error:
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
        if type(self.node) is not ast.FunctionDef:
            return False
        body = self.node.body[1:] if ast.get_docstring(self.node, clean=False) is not None else self.node.body
        return len(body) == 1 and type(body[0]) is ast.Raise and "NotImplementedError" in ast.unparse(body[0])

    @cached_property
    def binds(self) -> frozenset[str]:
        """The global names that it may bind or delete."""
        return frozenset(_bound(self.node)) if self.node else frozenset()

    @cached_property
    def mentions(self) -> frozenset[str]:
        return frozenset(names_in(self.code)) if self.code else frozenset()

    @cached_property
    def reads(self) -> frozenset[str]:
        """The global names among those that it mentions. Slower to find."""
        return frozenset(_globals_read(self.code)) if self.code else frozenset()

    @cached_property
    def text(self) -> str:
        """In a standard layout, without comments."""
        return ast.unparse(self.node) if self.node else self._source


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0]
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, _OWN_SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from _bound(child)


def names_in(code: CodeType) -> set[str]:
    """Its global names and attributes, but not its functions' local names."""
    return set(code.co_names).union(*(names_in(inner) for inner in code.co_consts if type(inner) is CodeType))


def _globals_read(code: CodeType) -> set[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return own.union(*(_globals_read(inner) for inner in code.co_consts if type(inner) is CodeType))


def _parse(source: str, filename: str) -> list[ast.stmt]:
    try:
        return ast.parse(source, filename).body
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager

        source = re.sub(r"(?m)^(?=(?:pip|conda) install )", "%", source)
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
            except _UNPARSABLE as error:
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


def remember(source: str, label: str = "cell") -> str:
    """The file name under which tracebacks and `inspect` now find this cell."""
    filename = f"<{label}-{crc32(source.encode(errors='replace')):08x}>"
    linecache.cache[filename] = (len(source), None, (source + "\n").splitlines(keepends=True), filename)
    return filename


@lru_cache(maxsize=4096)
def statements(source: str, label: str = "cell") -> tuple[Statement, ...]:
    filename = remember(source, label)
    try:
        nodes: list[ast.stmt | BaseException] = [*_parse(source, filename)]
    except _UNPARSABLE:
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
        for node in ast.walk(statement.node) if statement.node else ():
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
