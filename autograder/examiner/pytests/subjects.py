"""The `student` and `reference` fixtures during grading."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from hashlib import sha1
from types import FunctionType
from typing import Any

from autograder.bridge.ambient import states
from autograder.bridge.frozen import freeze, thaw
from autograder.bridge.proxy import is_proxy
from autograder.examiner.context import Context, MissingName

_MAX_KEPT_OUTPUT = 32 << 20


class StudentFixture:
    def __init__(self, context: Context) -> None:
        self.__context = context
        self.__functions: dict[str, Any] = {}

    def __repr__(self) -> str:
        return "student"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        self.__context.names_used.add(name)
        if name in self.__functions:
            return self.__functions[name]
        try:
            value = self.__context.ask("get", name)
        except NameError:
            raise MissingName(f"{name} is not defined") from None
        if is_proxy(value) and callable(value):
            self.__functions[name] = value
        return value


class ReferenceFixture:
    """Its outputs are computed once, in the reference's own run, and looked up afterwards."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.__context: Context | None = None
        self.__calls = 0
        vars(self).update(
            (name, self.__remembering(name, value) if type(value) is FunctionType else value)
            for name, value in namespace.items()
            if not name.startswith("__")
        )

    def __repr__(self) -> str:
        return "reference"

    def __begin__(self, context: Context) -> None:
        self.__context, self.__calls = context, 0

    def __remembering(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            context = self.__context
            if context is None or context.bridge is None:
                return function(*arguments, **keywords)
            self.__calls += 1
            # It must see what the test built, not what the student's code made of it.
            with context.bridge.originals_restored() if context.bridge.originals else nullcontext():
                given = freeze((arguments, keywords) if keywords else arguments)
                key = f"{self.__calls} {name} {sha1(given).hexdigest()}" if given else ""
                if key in context.policy.outputs:
                    return thaw(context.policy.outputs[key])
                generators = freeze(states()) if context.recording else None
                result = function(*arguments, **keywords)
                if key and context.recording and generators == freeze(states()):
                    output, after = freeze(result), freeze((arguments, keywords) if keywords else arguments)
                    if output and len(output) < _MAX_KEPT_OUTPUT and after == given and _is_exact(result, output):
                        context.policy.outputs[key] = output
                return result

        return call


def _is_exact(result: Any, output: bytes) -> bool:
    return type(thaw(output)) is type(result)
