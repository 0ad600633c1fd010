"""Which of a notebook's global names depend on a fault of this machine, or on the use of a forbidden name."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from autograder.candidate.faults import Fault
from autograder.pysource.statements import Statement

if TYPE_CHECKING:
    from autograder.candidate.forbidden import Use

_ANY_NAME = "*"  # stands for what a failed `from x import *` or `%run` would have bound
_UNCHANGING = (ModuleType, type, FunctionType, int, float, str, bytes, tuple, type(None))


class Lineage:
    """The shell reports each statement that it runs. Nothing is traced until there is a fault or a use to trace."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._statements: dict[str, list[Statement]] = {}  # those that bound each name, in order
        self._faults: dict[str, Fault] = {}
        self._uses: dict[str, set[Use]] = {}
        self._files: list[tuple[Statement, Fault]] = []  # statements that may have left a file missing or wrong

    def note(self, statement: Statement) -> None:
        """The statement has run."""
        for name in statement.binds:
            self._statements.setdefault(name, []).append(statement)

    def take_back(self, name: str) -> None:
        """The name is its last function again, and no longer what a scratch statement made of it."""
        statements = self._statements.get(name, [])
        while len(statements) > 1 and not statements[-1].is_definition:
            statements.pop()
        self._faults.pop(name, None)
        self._uses.pop(name, None)

    def fault_before(self, statement: Statement) -> Fault | None:
        """The fault that a statement would build on, if it ran now."""
        if not self._faults or statement.is_definition:
            return None
        return self._first_fault(self._reached(statement.reads), count_unbound=True)

    def note_fault(self, statement: Statement, fault: Fault | None) -> None:
        """Record what a statement leaves in doubt. With None it ran soundly, which clears the names that it bound."""
        if fault is None:
            for name in statement.binds & self._faults.keys():
                del self._faults[name]
            return
        names = {name for name in statement.binds if not isinstance(self._namespace.get(name), ModuleType)}
        if "run_cell_magic" in statement.mentions or "run_line_magic('run'" in statement.text:
            names.add(_ANY_NAME)
        # `model.cuda()` and `train(model)` would have changed the model, but `sns.histplot(data)` only reads.
        touched = {name for flow in statement.flows for name in flow.changes}
        for called, involved in statement.calls:
            if not isinstance(self._namespace.get(called), ModuleType | type(None)):
                touched |= self._reached(involved)
        names |= {name for name in touched if not isinstance(self._namespace.get(name), _UNCHANGING)}
        self._faults.update(dict.fromkeys(names, fault))
        if fault.cause and statement.file_names:
            self._files.append((statement, fault))

    def fault_behind(self, names: Iterable[str], error: BaseException | None) -> Fault | None:
        """The fault that a check depends on, given the names that it read and the last error that it met."""
        if not self._faults and not self._files:
            return None
        names = set(names)
        reached = self._reached(names)
        statements = [statement for name in reached for statement in self._last_bindings(name)]
        # Code that needed a missing name has raised NameError, unless it catches errors.
        count_unbound = isinstance(error, NameError) or any(statement.catches_errors for statement in statements)
        fault = self._first_fault(names, count_unbound=True) or self._first_fault(reached, count_unbound=count_unbound)
        if fault and fault.cause:
            return fault
        # A test may itself read a file that the student's code was to write, such as the weights for their class.
        for writer, fault in self._files:
            classes = {name for name in self._reached(writer.reads) if isinstance(self._namespace.get(name), type)}
            if not names or names & classes or any(writer.file_names & each.file_names for each in statements):
                return fault
        return None

    def mentioned_by(self, names: Iterable[str]) -> Iterator[str]:
        """These names, and the names and attributes in all the code that they may yet run."""
        for name in sorted(self._reached(names)):
            yield name
            for statement in self._last_bindings(name):
                yield from sorted(statement.mentions) if statement.is_definition else ()

    def _first_fault(self, names: set[str], *, count_unbound: bool) -> Fault | None:
        found = []
        for name in sorted(names):
            if any(statement.is_placeholder for statement in self._last_bindings(name)):
                found.append(self._faults.get(name) or self._faults.get(_ANY_NAME))
            elif name in self._namespace or hasattr(builtins, name):
                found.append(self._faults.get(name))
            elif count_unbound:
                found.append(self._faults.get(name) or self._faults.get(_ANY_NAME))
        return max(filter(None, found), key=lambda fault: bool(fault.cause), default=None)

    def note_uses(self, statement: Statement, uses: dict[Use, int], answers: frozenset[str]) -> None:
        """Pass the uses that a statement made, each on a line, to the names whose values they went into."""
        for flow in statement.flows if uses or self._uses else ():
            found = {use for use, line in uses.items() if line in flow.lines} | self.uses_behind(flow.reads, answers)
            for name in flow.binds:
                self._uses.pop(name, None)
            for name in flow.binds | flow.changes if found else ():
                if not isinstance(self._namespace.get(name), ModuleType):  # np.append(a, b) puts nothing into np
                    self._uses.setdefault(name, set()).update(found)

    def uses_behind(self, names: Iterable[str], answers: frozenset[str]) -> set[Use]:
        """The uses that went into these names. A use belongs to the nearest answer on the way to it."""
        found: set[Use] = set()
        seen: set[tuple[str, str]] = set()
        pending = [(name, "") for name in names] if self._uses else []
        while pending:
            name, owner = pending.pop()
            owner = name if name in answers else owner
            if (name, owner) not in seen:
                seen.add((name, owner))
                found.update(use._replace(owner=use.owner or owner) for use in self._uses.get(name, ()))
                pending += [(other, owner) for other in self._read_when_called(name)]
        return found

    def _reached(self, names: Iterable[str]) -> set[str]:
        reached = set(names)
        pending = list(reached)
        while pending:
            more = self._read_when_called(pending.pop()) - reached
            reached |= more
            pending += more
        return reached

    def _read_when_called(self, name: str) -> set[str]:
        """The globals that a function or an object may yet read. Plain data has read all that it ever will."""
        value = self._namespace.get(name)
        if not (callable(value) or type(value).__module__ == "__main__"):
            return set()
        return set().union(*(statement.reads for statement in self._last_bindings(name)))

    def _last_bindings(self, name: str) -> Iterator[Statement]:
        """The last statement to bind the name, and those before it that it builds on, as `f = cache(f)` does."""
        for statement in reversed(self._statements.get(name, ())):
            yield statement
            if statement.is_definition or name not in statement.reads:
                return
