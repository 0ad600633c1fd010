"""Forbidden imports and calls. They are found in the text, since nothing that a student's process says is trusted.

Only what an answer reaches counts. Where the text leaves a doubt, the student has the benefit of it.
"""

from __future__ import annotations

import builtins
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from autograder.course.answers import answer_names
from autograder.course.authored import python_text
from autograder.course.model import Assignment, Role
from autograder.course.scopes import Scope
from autograder.course.uses import Search, TooTangled
from autograder.errors import UnclearSubmission

MAX_CHARACTERS = 300_000
_IMPORTED = re.compile(r"import\b[ \t]*+(\([^)]*+|(?:[^\n\\]++|\\\n?)*+)")
_LOWER_CASE_CLASSES = frozenset({"ndarray", "list", "dict", "set", "str", "tuple"})


class Code(NamedTuple):
    """A cell, in the order of running. `test` marks instead where that question's test cell stands."""

    source: str
    is_own: bool = True
    test: str = ""


class _Rule:
    """One forbidden name. `supplied` holds what the instructor's own cells import."""

    def __init__(self, name: str, supplied: Scope) -> None:
        *owners, self.word = parts = name.removeprefix("builtins.").split(".")
        self.is_method = bool(owners) and (owners[-1][0].isupper() or owners[-1] in _LOWER_CASE_CLASSES)
        self._names = (name, f"builtins.{name}") if hasattr(builtins, name.partition(".")[0]) else (name,)
        imports = [(alias, each.imported) for alias, bindings in supplied.names.items() for each in bindings]
        imports += [(r"\w+", module) for module in supplied.stars]
        aliases = "|".join(alias for alias, imported in imports if self.covers(imported))
        self._aliases = re.compile(rf"\b(?:{aliases})\b") if aliases else None
        begun = max((each.count(".") + 1 for _, each in imports if name.startswith(f"{each}.")), default=0)
        self._words = [self.word] if self.is_method else parts[begun:]
        is_member = owners and not supplied.stars
        self._as_member = re.compile(rf"""[.'"][\s\\]*+{self.word}\b""") if is_member else None

    def covers(self, full_name: str) -> bool:
        return any(full_name == name or full_name.startswith(f"{name}.") for name in self._names)

    def may_apply(self, text: str) -> bool:
        """Spares nearly all honest code from being parsed. An answer often has the forbidden function's own name."""
        if self._aliases and self._aliases.search(text):
            return True
        if not all(word in text for word in self._words):
            return False
        if not self._as_member or self._as_member.search(text):
            return True
        return any(self.word in names or "*" in names for names in _IMPORTED.findall(text))


class Rulebook:
    """One assignment's rules, made ready once for all its submissions."""

    def __init__(self, assignment: Assignment) -> None:
        general = assignment.settings.forbid
        named = {each.name: (*general, *each.rules.forbid) for each in assignment.questions if not each.manual}
        cells = [cell for template in assignment.templates for cell in template.cells if cell.kind == "code"]
        supplied = Scope()
        for cell in cells if any(named.values()) else ():
            supplied.add_cell(cell.source, is_own=False)
        rule = cache(partial(_Rule, supplied=supplied))
        self._rules = {question: [rule(name) for name in names] for question, names in named.items() if names}
        self._answers = answer_names(assignment.templates)
        self._answers |= {each.name: set(each.names) for each in assignment.questions if each.names}
        self._exempt = {rule: self._exempt_definitions(rule) for rules in self._rules.values() for rule in rules}
        # In a student's own folder the template is their notebook, and only a locked cell is surely not theirs.
        roles = (Role.GIVEN, Role.ANSWER) if assignment.reference else ()
        given = [cell.source for cell in cells if cell.locked or cell.role in roles]
        given += [python_text(assignment.files.get(file, b"")) for file in assignment.editable]
        self._given_lines = {line.strip() for source in given for line in source.split("\n")}

    def _exempt_definitions(self, rule: _Rule) -> re.Pattern[str]:
        """Those of the answers that this rule is not for."""
        bound = [self._answers.get(question, ()) for question, rules in self._rules.items() if rule in rules]
        names = "|".join(map(re.escape, sorted(set().union(*self._answers.values()).difference(*bound))))
        return re.compile(rf"\n(?:def|class) (?:{names}) *[(:].*+(?:\n++[ \t].*+)*+")

    def __bool__(self) -> bool:
        return bool(self._rules)

    def breaches(self, cells: Sequence[Code], modules: Mapping[str, str] | None = None) -> dict[str, str]:
        """For each question that breaks a rule, the name that it uses. `modules` are the student's, by dotted name."""
        modules = modules or {}
        text = "\n".join([*(cell.source for cell in cells if cell.is_own), *modules.values()])
        text = text if text.isascii() else unicodedata.normalize("NFKC", text)  # as Python reads names
        suspects = (rule for rule in self._exempt if rule.may_apply(text))
        live = {rule for rule in suspects if rule.may_apply(self._exempt[rule].sub("", text))}
        if not live:
            return {}
        try:
            if len(text) > MAX_CHARACTERS:
                raise TooTangled
            return self._search(cells, modules, text, live)
        except (TooTangled, RecursionError):
            raise UnclearSubmission(
                f"Its code may use the forbidden {min(rule.word for rule in live)}, but is too long (over "
                f"{MAX_CHARACTERS} characters) or too tangled to tell. Remove what is not part of an answer."
            ) from None

    def _search(self, cells: Sequence[Code], modules: Mapping[str, str], text: str, live: set[_Rule]) -> dict[str, str]:
        @cache
        def module(name: str) -> Scope | None:
            if name not in modules:
                return None
            scope = Scope()
            scope.add_cell(modules[name], is_own=True)
            return scope

        notebook, found = Scope(), {}
        tests = [cell.test for cell in cells if cell.test]
        for cell in cells if tests else [*cells, *(Code("", test=question) for question in self._rules)]:
            if not cell.test:
                notebook.add_cell(cell.source, cell.is_own)
            elif rules := [rule for rule in self._rules.get(cell.test, ()) if rule in live]:
                own = self._answers.get(cell.test, set())
                others = set().union(*self._answers.values()) - own
                methods = {f".{rule.word}" for rule in rules if rule.is_method and not _defines_member(text, rule.word)}
                search = Search(partial(_is_forbidden, rules, methods), module, others, self._given_lines)
                if use := search.first_use(notebook, own):
                    found[cell.test] = f"the method {use}()" if use in methods else use.removeprefix("builtins.")[:200]
        return found


def breach_note(use: str) -> str:
    return f"Your answer uses {use}, which this question forbids. Such an answer earns no points."


def _is_forbidden(rules: Iterable[_Rule], methods: set[str], name: str) -> bool:
    return name in methods or any(rule.covers(name) for rule in rules)


def _defines_member(text: str, name: str) -> bool:
    return bool(re.search(rf"\n[ \t]++def {name}\b|\.{name} *+=(?!=)", text))
