"""A loop that asks for input is endless only once the test has nothing new to type. Both sides have a part in this."""

from __future__ import annotations

import builtins
import dis
import inspect
import io
import sys
from collections.abc import Callable
from operator import length_hint
from types import FunctionType
from typing import Any

IS_SETTLED = "input is settled"
_ITERATORS: tuple[type, ...] = (type(iter([])), type(iter(())))


def forwarded_input(ask: Callable[..., Any]) -> Callable[..., Any]:
    """The candidate's `input`."""

    def input(*prompt: Any) -> Any:  # noqa: A001
        return ask("input", *prompt)

    vars(input)[IS_SETTLED] = lambda: ask(IS_SETTLED)
    return input


INPUT_CODE = forwarded_input(print).__code__


def is_settled(usual_input: Any, usual_stdin: Any) -> bool:
    """In the examiner: whether `input` will give the same text, or raise the same error, from now on."""
    reader: Any = builtins.input
    if reader is usual_input:
        stdin: Any = sys.stdin
        return stdin is usual_stdin or (type(stdin) is io.StringIO and stdin.tell() >= len(stdin.getvalue()))
    if type(reader) is FunctionType:
        return _only_takes_the_next(reader)
    mock = sys.modules.get("unittest.mock")
    if mock is None or type(reader).__base__ not in (mock.Mock, mock.MagicMock) or reader._mock_wraps is not None:
        return False
    if reader.side_effect is None:
        return type(reader.return_value) is str
    return _is_used_up(getattr(reader.side_effect, "obj", reader.side_effect))


def _is_used_up(value: Any) -> bool:
    return type(value) in _ITERATORS and not length_hint(value)


def _only_takes_the_next(reader: FunctionType) -> bool:
    """Such as `lambda prompt: next(answers)` with no answer left, or `lambda prompt: "yes"`."""
    code = reader.__code__
    if code.co_flags & inspect.CO_GENERATOR or reader.__kwdefaults__ or any(map(inspect.iscode, code.co_consts)):
        return False
    held = [*(cell.cell_contents for cell in reader.__closure__ or ()), *(reader.__defaults__ or ())]
    for each in dis.get_instructions(code):
        if each.opname == "LOAD_GLOBAL":
            held.append(reader.__globals__.get(each.argval, vars(builtins).get(each.argval)))
        elif each.opcode in dis.hasname or each.opname in ("STORE_DEREF", "DELETE_DEREF"):
            return False
    return all(each is None or each is next or type(each) is str or _is_used_up(each) for each in held)
