"""A program's files as the tests see them: which module a name means, and on whose side it runs."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from autograder.course.model import dotted_name
from autograder.examiner.messages import Setup
from autograder.examiner.programs.given import sealed_names
from autograder.pysource import lexical
from autograder.pysource.names import bound_by


class Location(NamedTuple):
    root: str  # the folder that it is imported from: empty, or ending in a slash
    name: str  # as it is imported from there
    path: str  # its file, or for a package without one its folder, ending in a slash
    is_students: bool


class Project:
    """Paths are relative to the assignment's folder. `folder` is where the tests believe that they lie."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self.stage = setup, setup.assignment_dir
        self.folder = self.stage
        home = os.path.dirname(os.path.dirname(self.stage))
        self.tests = [Path(file).relative_to(home).as_posix().split("/", 2)[2] for file in setup.test_files]
        staged = (path.relative_to(self.stage).as_posix() for path in Path(self.stage).rglob("*.py"))
        self.handed_in = frozenset(setup.editable_files)
        self.without_starter = self.handed_in.difference(setup.given_files)
        self._modules = {*staged, *(path for path in self.handed_in if path.endswith(".py"))}
        self._folders = {f"{parent}/" for path in self._modules for parent in PurePosixPath(path).parents}
        own = sorted(self._modules & self.handed_in)
        self.roots = list(dict.fromkeys(["", *map(self._root_of, own)]))
        self._trees: dict[tuple[str, str], ast.Module] = {}
        self._students = {*own, *self._shared_with_the_program(own)}
        given = {path: self.tree(path) for path in self._students.difference(own)}
        self.sealed_names = sealed_names(given, [self.tree(path, solved=True) for path in own]) if given else {}
        for path in sorted(given, key=lambda path: -path.count("/")):
            self.sealed_names[path] |= set(self._reexported(path))
        self.top_names = sorted(
            {path.removeprefix(self._root_of(path)).split("/")[0].removesuffix(".py") for path in own}
        )

    def _root_of(self, path: str) -> str:
        folder = PurePosixPath(path).parent
        while folder.name and f"{folder}/__init__.py" in self._modules:
            folder = folder.parent
        return f"{folder}/" if folder.name else ""

    def _shared_with_the_program(self, own: list[str]) -> Iterator[str]:
        """The given modules of which test and program need the same copy: they have classes or keep state.

        Any other given module is loaded here, where the student's code cannot change what the tests take from it.
        So are the functions and data of these, where they need not be shared (see given.py).
        """
        texts = [ast.unparse(self.tree(path, solved=solved)) for path in own for solved in (False, True)]
        imported = lexical.words_near_imports("\n".join(texts))
        packages = tuple(f"{PurePosixPath(path).parent}/" for path in own if not self._is_mere_package(path))
        packages = tuple(each for each in packages if f"{each}__init__.py" in self._modules)
        for path in self._modules.intersection(self._setup.given_files).difference(self._setup.hidden_files):
            parts = PurePosixPath(path)
            if {"test", "tests"}.intersection(parts.parent.parts):
                continue
            holds_theirs = parts.name == "__init__.py" and any(parts.parent in PurePosixPath(p).parents for p in own)
            if (
                (holds_theirs and parts.parent.name)
                or path.startswith(packages)
                or parts.stem in imported
                and _has_identity(self.tree(path))
            ):
                yield path

    def _is_mere_package(self, path: str) -> bool:
        """An `__init__.py` that the reference leaves as it is. It makes no given module below it the program's."""
        return path.endswith("__init__.py") and ast.dump(self.tree(path)) == ast.dump(self.tree(path, solved=True))

    def _reexported(self, path: str) -> Iterator[str]:
        """The sealed names that a given module imports from another, as a package's `__init__.py` does."""
        for name, (module, member) in self.origins(path).items():
            home = self.locate(module)
            if home and member in self.sealed_names.get(home.path, ()) and self.bound_in(path).count(name) == 1:
                yield name

    def bound_in(self, path: str) -> list[str]:
        """The top-level names of a given module, once for each statement that binds them."""
        return [name for node in self.tree(path).body for name in bound_by(node)]

    def tree(self, path: str, *, solved: bool = False) -> ast.Module:
        """The starter's text or the reference's, parsed. It is empty where there is none that parses."""
        key = self._setup.solved_dir if solved else self.stage, path
        if key not in self._trees:
            self._trees[key] = ast.Module([], [])
            with suppress(OSError, SyntaxError, ValueError):
                self._trees[key] = ast.parse(Path(*key).read_bytes())
        return self._trees[key]

    def locate(self, name: str) -> Location | None:
        """The module of the project that has this name, given what the tests have put on `sys.path`."""
        alias = os.path.basename(self.stage)  # with an __init__.py, the folder itself is a package
        places = [(root, name) for root in self._search_path()]
        if name.partition(".")[0] == alias:
            places.append(("", name[len(alias) + 1 :]))
        for root, inner in places:
            base = root + inner.replace(".", "/")
            for path in (f"{base}/__init__.py".lstrip("/"), f"{base}.py"):
                if path in self._modules:
                    return Location(root, inner, path, path in self._students and bool(inner))
        folders = ((root, inner, f"{root}{inner.replace('.', '/') or '.'}/") for root, inner in places)
        return next((Location(*each, False) for each in folders if each[2] in self._folders), None)

    def _search_path(self) -> list[str]:
        added = (self.relative(entry) for entry in sys.path if not entry.startswith((sys.prefix, sys.base_prefix)))
        return list(dict.fromkeys([*(f"{each}/".removeprefix("./") for each in added if each), *self.roots]))

    def relative(self, path: str) -> str | None:
        """The path from the project's folder, in any of its copies. None for one that lies elsewhere."""
        path = os.path.abspath(path)
        for home in (self.folder, self.stage):
            if (path + os.sep).startswith(home + os.sep):
                return path[len(home) + 1 :].replace(os.sep, "/") or "."
        return None

    def is_students(self, path: str | None) -> bool:
        return path in self._students

    def origins(self, path: str) -> dict[str, tuple[str, str]]:
        """For each name that the reference's module imports, the module that it comes from and its name there."""
        package, found = path.removeprefix(self._root_of(path)).split("/")[:-1], {}
        for node in self.tree(path, solved=True).body:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    found[alias.asname or module] = module, ""
            elif isinstance(node, ast.ImportFrom):
                base = package[: len(package) + 1 - node.level] if node.level else []
                module = ".".join(filter(None, [*base, node.module]))
                found |= {alias.asname or alias.name: (module, alias.name) for alias in node.names}
        return found

    def starred(self, module: Location) -> frozenset[str]:
        """The only names that a test's `import *` takes from this module of the student's."""
        return self.solved_names | self.passed_on(module)

    def passed_on(self, module: Location) -> set[str]:
        """The names under which the reference's module holds other handed-in modules, or what it takes from them."""
        origins = self.origins(module.path).items()
        homes = {name: self.locate(f"{home}.{member or '*'}") or self.locate(home) for name, (home, member) in origins}
        if module.path.endswith("__init__.py"):
            names = {part.removesuffix(".py") for path in self.handed_in for part in path.split("/")} - {"__init__"}
            homes |= {name: home for name in names if (home := self.locate(f"{module.name}.{name}"))}
        return {name for name, home in homes.items() if home and home.path in self.handed_in and name != "*"}

    def given_values(self, names: Iterable[str], path: str) -> dict[str, Any]:
        """The instructor's own, for those of the names in the module at `path` that it can only have from a given one.

        A test that takes all of a module's names would otherwise let the student replace a checker.
        """
        wanted = (self._given_homes.keys() & names) - self.defined_in(path)
        origins = self.origins(path) if wanted else {}
        homes = {name: origins.get(name, (self._given_homes[name], name)) for name in sorted(wanted)}
        return {
            name: getattr(import_module(module), member)
            for name, (module, member) in homes.items()
            if (home := self.locate(module)) and member in self.sealed_names.get(home.path, ())
        }

    @cached_property
    def _given_homes(self) -> dict[str, str]:
        """By each sealed name that no handed-in module of the reference's defines, the given module that does."""
        own = {name for path in self._students & self.handed_in for name in self.defined_in(path)}
        return {
            name: dotted_name(path.removeprefix(self._root_of(path)))
            for path, names in sorted(self.sealed_names.items())
            for name in names - own
        }

    @cached_property
    def solved_names(self) -> frozenset[str]:
        """The names that the reference's modules define at their top level."""
        return frozenset(name for path in self._students for name in self.defined_in(path))

    def defined_in(self, path: str) -> set[str]:
        body = self.tree(path, solved=True).body
        return {name for node in body if not isinstance(node, ast.Import | ast.ImportFrom) for name in bound_by(node)}


def _has_identity(module: ast.Module) -> bool:
    starts_empty = (
        ast.unparse(node.value) in ("[]", "{}", "set()") for node in module.body if type(node) is ast.Assign
    )
    return any(starts_empty) or any(isinstance(node, ast.ClassDef | ast.Global) for node in ast.walk(module))
