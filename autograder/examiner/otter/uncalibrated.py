"""What a case may do where there is no reference's run to show that. Only then is it judged from the case's text."""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from pkgutil import resolve_name

from msgspec.structs import replace

from autograder.bridge.objects import find_loaded
from autograder.bridge.policy import Cause
from autograder.candidate.preload import preload
from autograder.course.model import dotted_name
from autograder.examiner.cells.names import LIBRARY
from autograder.examiner.cells.source import CellSource, nodes
from autograder.examiner.context import Context
from autograder.examiner.files import READS_GIVEN, USES_FILES
from autograder.examiner.messages import CheckPolicy, NameSource, Setup
from autograder.examiner.otter.notebook_calls import NotebookCalls, callee
from autograder.examiner.paths import PASSES_PATHS
from autograder.pysource import lexical

_MODULES = {
    **{name: name for name in ("numpy", "pandas", "scipy", "sklearn", "matplotlib", "torch", "sympy")},
    **{name: name for name in sys.stdlib_module_names},
    "np": "numpy",
    "pd": "pandas",
    "plt": "matplotlib.pyplot",
    "stats": "scipy.stats",
}


# A method of these could be what compares an answer with the expected value, as `equals` does.
_DATA_TYPES = "builtins.str builtins.list builtins.dict builtins.set builtins.float numpy.ndarray".split()  # noqa: SIM905
_DATA_TYPES += ["pandas.DataFrame", "pandas.Series", "pandas.Index"]
_COMPARING = frozenset({"allclose", "isclose", "equal", "equals", "compare", "simplify"})
_HOMES_OF_COMPARISONS = frozenset({"math", "cmath", "numpy", "pandas"})


class Uncalibrated:
    """Each case's policy, and the doubts that a student's notebook raises about its verdict."""

    def __init__(
        self, setup: Setup, sources: Mapping[str, CellSource], conditions: Mapping[str, Sequence[ast.expr]]
    ) -> None:
        self._setup, self._sources = setup, sources
        self._tables = {id: _module_table(source) for id, source in sources.items()}
        self._calls = {id: NotebookCalls(each, conditions[id], self._tables[id]) for id, each in sources.items()}
        # A function that some case tries on values of its own is an answer, and no helper.
        answers = {callee(c) for each in self._calls.values() for c in each.calls if not each.takes_an_answer(c)}
        supplied = _supplied_names(setup)
        self._judges: dict[str, set[str]] = {}
        for id, calls in self._calls.items():
            judges = set(map(callee, calls.judging))
            self._tables[id] |= {name: supplied[name] for name in judges & supplied.keys()}
            functions = {callee(call) for call in calls.judging if isinstance(call.func, ast.Name)}
            self._judges[id] = functions - supplied.keys() - answers
        self.policies = {id: self._policy(id) for id in sources}

    def _policy(self, id: str) -> CheckPolicy:
        """Modules and builtins are the test's own. It may call those methods of an answer that plain data lacks."""
        source, names = self._sources[id], self._tables[id]
        found = (node for line in source.lines for node in nodes(line.statement) if isinstance(node, ast.Attribute))
        members = {node.attr for node in found if ast.unparse(node.value).partition(".")[0] not in names}
        methods = members and members - _COMPARING - _members_of_data()
        files = [READS_GIVEN + name for name in self._setup.given_files if os.path.basename(name) in source.text]
        operations = {USES_FILES, PASSES_PATHS, *files, *methods, *["attributes"] * bool(methods)}
        return CheckPolicy(names=names, operations=frozenset(operations))

    def raise_doubts(self, id: str, context: Context) -> None:
        """Called as the case begins, in a sealed run."""
        assert context.bridge
        permits, code = context.bridge.permits, "\n".join(text for text, _ in context.job.cells)
        if rebound := _bound_in(code, self._sources[id].reads & vars(builtins).keys()):
            detail = f"The notebook has its own {min(rebound)}, and no solution shows which one the test means."
            permits.distrust_failure(Cause.ONE_PROCESS, detail)
        called = set(map(callee, self._calls[id].calls)) - context.policy.names.keys()
        doubtful = {name for name in self._judges[id] if not _take_from_library(name, context)}
        if imported := called & lexical.imports(code):
            doubtful |= _bound_in(code, imported) - context.policy.names.keys()
        if doubtful:
            detail = f"It passes by the notebook's own {min(doubtful)}, and no solution shows that this is as given."
            permits.distrust_pass(Cause.NO_SOLUTION, detail)


def _bound_in(code: str, names: set[str]) -> set[str]:
    return names and names & _bindings(code)


_bindings = lru_cache(1)(lexical.bindings)


def _take_from_library(name: str, context: Context) -> bool:
    """After `from math import isclose`, the test imports that for itself. Returns whether it is such a name."""
    match context.ask("library_name", name):
        case (str(module), str(member)) if member == name and module.partition(".")[0] in _HOMES_OF_COMPARISONS:
            preload([module.partition(".")[0]])
            if callable(find_loaded(module, name)):
                context.policy = replace(
                    context.policy, names=context.policy.names | {name: NameSource(LIBRARY, (module, name))}
                )
                return True
    return False


def _supplied_names(setup: Setup) -> dict[str, NameSource]:
    """The modules among the support files, and what they define."""
    names: dict[str, NameSource] = {}
    for file in (file for file in setup.given_files if file.endswith(".py") and file not in setup.editable_files):
        module = dotted_name(file)
        text = lexical.python_text(Path(setup.assignment_dir, file).read_bytes())
        names |= {name: NameSource(LIBRARY, (module, name)) for name in lexical.definitions(text)}
        names[module] = NameSource(LIBRARY, (module, ""))
    return names


@cache
def _members_of_data() -> set[str]:
    members: set[str] = set()
    for name in _DATA_TYPES:
        with suppress(ImportError):
            members.update(dir(resolve_name(name)))
    return members


def _module_table(source: CellSource) -> dict[str, NameSource]:
    """The names that the case uses only to reach what the module of that usual name has, as in `np.isclose`."""
    found = [node for line in source.lines for node in nodes(line.statement)]
    uses = Counter(node.id for node in found if isinstance(node, ast.Name))
    reached = [(n.value.id, n.attr) for n in found if isinstance(n, ast.Attribute) and isinstance(n.value, ast.Name)]
    reached = [(name, member) for name, member in reached if name in source.reads and name in _MODULES]
    preload(_MODULES[name] for name, _ in reached)
    fitting = Counter(name for name, member in reached if hasattr(sys.modules.get(_MODULES[name]), member))
    return {name: NameSource(LIBRARY, (_MODULES[name], "")) for name in fitting if fitting[name] == uses[name]}
