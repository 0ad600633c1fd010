"""Code in a submission that is no part of an answer: examples, a script's demonstration, and scratch statements."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable
from typing import Any

from autograder.candidate.plan import RunPlan
from autograder.pysource.lexical import words
from autograder.pysource.names import REFLECTIVE, globals_read, nested_code
from autograder.pysource.statements import Statement


def try_its_relied_on(optional: list[tuple[int, Statement]], usual: list[Statement], bound: Iterable[str]) -> set[int]:
    """The positions of the try-it cells that define a name which the other cells use and do not define."""
    offered = set[str]().union(*(statement.binds for _, statement in optional)).difference(bound)
    # A bare expression, such as a print or a plot, is no part of an answer.
    suspects = [each for each in usual if offered and not offered.isdisjoint(each.mentions) and each.binds]
    if not suspects:
        return set()
    offered.difference_update(*(statement.binds for statement in usual))
    used, wanted = set[str]().union(*(statement.reads for statement in suspects)), set[int]()
    while more := {position for position, each in optional if used & offered & each.binds} - wanted:
        wanted |= more
        used.update(*(statement.reads for position, statement in optional if position in more))
    return wanted


def may_read(names: set[str], so_far: list[Statement], to_come: list[Statement]) -> bool:
    """Whether a function reads one of these global names, or a statement to come does before it binds that anew."""
    for statement in (each for each in (*so_far, *to_come) if each.code):
        if statement.mentions & REFLECTIVE and names & words(statement.text):
            return True
        inner = (each for each in nested_code(statement.code) if each is not statement.code)
        if statement.mentions & names and any(globals_read(code) & names for code in inner):
            return True
    for statement in to_come:
        binds_first = isinstance(statement.node, ast.With | ast.For)
        if names & statement.reads - (statement.binds if binds_first else set()):
            return True
        names = names - statement.binds
    return False


def is_demonstration(statement: Statement, others: list[Statement], answers: frozenset[str]) -> bool:
    """Whether a script's `if __name__ == "__main__":` can be left out, as an import would, without losing an answer.

    `others` are the statements that the student wrote.
    """
    rest = [each for each in others if not each.is_main_guard]
    offered = statement.binds.union(*(each.declared_globals for each in rest))
    offered = offered.difference(*(each.binds for each in rest if not each.is_placeholder))
    needed, reached = set(answers), set[Statement]()
    while more := {each for each in rest if each.binds & needed} - reached:
        reached |= more
        needed.update(*(each.reads for each in more))
    return offered.isdisjoint(needed)


class OverwrittenFunctions:
    """Gives the tests back a function that a scratch statement replaced, as `median = median([3, 1, 2])` does."""

    def __init__(self, namespace: dict[str, Any], plan: RunPlan) -> None:
        self._namespace, self._plan = namespace, plan
        self._definitions: dict[str, Statement] = {}
        self._overwritten: dict[str, Any] = {}

    def before(self, statement: Statement) -> dict[str, Any]:
        """The functions and classes that the statement may be about to replace."""
        values = ((name, self._namespace.get(name, getattr(builtins, name, None))) for name in statement.binds)
        return self._overwritten | {
            name: value for name, value in values if callable(value) and name not in self._overwritten
        }

    def after(self, statement: Statement, before: dict[str, Any]) -> None:
        """`before` is what the method of that name gave, or nothing for a statement of the instructor's."""
        if statement.is_definition:
            self._definitions.update(dict.fromkeys(statement.binds, statement))
        for name in statement.binds:
            new, old = self._namespace.get(name), before.get(name)
            if old is not None and (not callable(new) or type(new) is old) and self._is_needed(name):
                self._overwritten[name] = old
            else:
                self._overwritten.pop(name, None)

    def _is_needed(self, name: str) -> bool:
        """Whether it must be a function: a question asks for one, or the code so far only ever calls it."""
        if name in self._plan.answers:
            return name in self._plan.functions
        users = [each for each in self._definitions.values() if name in each.mentions and name in each.reads]
        return (bool(users) or name in self._plan.functions) and all(each.only_calls(name) for each in users)

    def restore(self) -> list[str]:
        """Put them back, and return their names."""
        restored = {name: value for name, value in self._overwritten.items() if self._is_needed(name)}
        self._namespace.update(restored)
        self._overwritten = {}
        return list(restored)
