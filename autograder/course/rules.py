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
    def __init__(self, name: str) -> None:
        *owners, self.word = name.split(".")
        self.is_method = bool(owners) and (owners[-1][0].isupper() or owners[-1] in _LOWER_CASE_CLASSES)
        self._names = (name, f"builtins.{name}") if hasattr(builtins, name.partition(".")[0]) else (name,)
        self._as_member = re.compile(rf"""[.'"][\s\\]*+{self.word}\b""") if owners and owners != ["builtins"] else None

    def covers(self, full_name: str) -> bool:
        return any(full_name == name or full_name.startswith(f"{name}.") for name in self._names)

    def may_apply(self, text: str, has_stars: bool) -> bool:
        """A student's own function often has the forbidden one's name, so the word alone says little."""
        if self.word not in text:
            return False
        if has_stars or not self._as_member or self._as_member.search(text):
            return True
        return any(self.word in names or "*" in names for names in _IMPORTED.findall(text))


class Rulebook:
    """One assignment's rules, made ready once for all its submissions."""

    def __init__(self, assignment: Assignment) -> None:
        rule, general = cache(_Rule), assignment.settings.forbid
        named = {each.name: (*general, *each.rules.forbid) for each in assignment.questions if not each.manual}
        self._rules = {question: [rule(name) for name in names] for question, names in named.items() if names}
        self._all_rules = {rule for rules in self._rules.values() for rule in rules}
        self._answers = answer_names(assignment.templates)
        self._answers |= {each.name: set(each.names) for each in assignment.questions if each.names}
        cells = [cell for template in assignment.templates for cell in template.cells if cell.kind == "code"]
        # In a student's own folder the template is their notebook, and only a locked cell is surely not theirs.
        given = [c for c in cells if c.locked or (assignment.reference and c.role in (Role.GIVEN, Role.ANSWER))]
        sources = [c.source for c in given] + [
            assignment.files.get(f, b"").decode(errors="replace") for f in assignment.editable
        ]
        self._given_lines = {line.strip() for source in sources for line in source.split("\n")}
        supplied = Scope()
        for cell in cells if self._rules else ():
            supplied.add_cell(cell.source, is_own=False)
        self._has_stars = bool(supplied.stars)
        self._aliases = {rule: _aliases(rule, supplied) for rule in self._all_rules}

    def __bool__(self) -> bool:
        return bool(self._rules)

    def breaches(self, cells: Sequence[Code], modules: Mapping[str, str] | None = None) -> dict[str, str]:
        """For each question that breaks a rule, the name that it uses. `modules` are the student's, by dotted name."""
        modules = modules or {}
        text = "\n".join([*(cell.source for cell in cells if cell.is_own), *modules.values()])
        text = text if text.isascii() else unicodedata.normalize("NFKC", text)  # as Python reads names
        live = {rule for rule in self._all_rules if self._may_apply(rule, text)}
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

    def _may_apply(self, rule: _Rule, text: str) -> bool:
        aliases = self._aliases[rule]
        return rule.may_apply(text, self._has_stars) or bool(aliases and aliases.search(text))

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


def _aliases(rule: _Rule, supplied: Scope) -> re.Pattern[str] | None:
    """The names under which the instructor's own cells import what is forbidden."""
    names = [name for name, bindings in supplied.names.items() if any(rule.covers(b.imported) for b in bindings)]
    if any(map(rule.covers, supplied.stars)):
        return re.compile(r"\w")
    return re.compile(rf"\b(?:{'|'.join(names)})\b") if names else None
