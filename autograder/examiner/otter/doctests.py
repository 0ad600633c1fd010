"""A case in Otter's OK format: each example's printed text is compared with the expected text, in the examiner."""

from __future__ import annotations

import ast
import copy
import doctest
import io
import re
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from autograder.bridge.policy import Refusal
from autograder.bridge.wire import BridgeBroken
from autograder.examiner.cells.source import CellSource, Line
from autograder.examiner.context import Context
from autograder.pysource.statements import Statement, statements

SHOW = "__show__"
_OLD_NUMPY = "expects NumPy 1's scalars"
_TRUTH = re.compile(r"(np\.)?(True|False)_?")
_NUMPY_SCALAR = re.compile(r"\bnp\.(?:(True|False)_|(?:u?int\d+|float\d+|str_)\(('[^']*'|[^()]*)\))")


def show(value: Any) -> None:
    """What Python's prompt does with the value of an expression."""
    if value is not None:
        print(repr(value))


class _Shown(ast.NodeTransformer):
    """Shows the value of each expression outside a function or a class, even in a loop, as Python's prompt does."""

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.Expr):
            call = ast.Expr(ast.Call(ast.Name(SHOW, ast.Load()), [node.value], []))
            return ast.fix_missing_locations(ast.copy_location(call, node))
        is_scope = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        return node if is_scope else self.generic_visit(node)


def _line(statement: Statement) -> Line:
    line = Line(statement, False, set(), set())
    line.verifies |= isinstance(statement.node, ast.Expr)
    if line.runnable.code:
        line.runnable = Statement(_Shown().visit(copy.deepcopy(line.runnable.node)), "", line.runnable.code.co_filename)
    return line


class Doctest:
    def __init__(self, text: str) -> None:
        # Each example keeps its line number, since permits go by the place in the source.
        self._examples = [
            (example, [_line(each) for each in statements("\n" * example.lineno + example.source, "test")])
            for example in doctest.DocTestParser().get_examples(text)
            if not example.options.get(doctest.SKIP)
        ]
        self.may_show_a_table = any(example.want.count("\n") > 1 for example, _ in self._examples)
        judged = (lines for example, lines in self._examples if _TRUTH.fullmatch(example.want.strip()))
        shown = (line.statement.node for lines in judged for line in lines)
        self.conditions = [node.value for node in shown if isinstance(node, ast.Expr)]
        code = "".join(example.source for example, _ in self._examples)
        self.source = CellSource(code, [line for _, lines in self._examples for line in lines])

    def run(self, run_line: Callable[[Line], Any], context: Context) -> None:
        """Raises at the first example that fails."""
        for example, lines in self._examples:
            try:
                with redirect_stdout(printed := io.StringIO()):
                    for line in lines:
                        run_line(line)
            except (Refusal, BridgeBroken):
                raise
            except (Exception, SystemExit) as error:
                if example.exc_msg is None or not _is_expected_error(example, error):
                    raise
                continue
            got = printed.getvalue()
            _require_output(example, got if got.endswith("\n") or not got else got + "\n", context)


def _flags(example: doctest.Example) -> int:
    return sum(flag for flag, is_on in example.options.items() if is_on)


def _matches(example: doctest.Example, want: str, got: str) -> bool:
    return want == got or doctest.OutputChecker().check_output(want, got, _flags(example))


def _is_expected_error(example: doctest.Example, error: BaseException) -> bool:
    want, got = example.exc_msg or "", traceback.format_exception_only(error)[-1]
    if _flags(example) & doctest.IGNORE_EXCEPTION_DETAIL:
        want, got = (text.partition(":")[0].rpartition(".")[2].strip() for text in (want, got))
    return _matches(example, want, got)


def _require_output(example: doctest.Example, got: str, context: Context) -> None:
    """Where the reference shows `np.True_` for an expected `True`, the output was saved with NumPy 1."""
    if _matches(example, example.want, got):
        return
    may_be_old = context.recording or _OLD_NUMPY in context.policy.texts
    if may_be_old and _matches(example, example.want, _NUMPY_SCALAR.sub(r"\1\2", got)):
        context.policy.texts[_OLD_NUMPY] = ""
        return
    want, got = (text.rstrip("\n")[:600] or "nothing" for text in (example.want, got))
    raise AssertionError(f">>> {example.source.strip()[:300]}\nExpected: {want}\nGot: {got}")
