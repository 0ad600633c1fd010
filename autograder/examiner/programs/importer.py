"""The import hook for a program's folder. The student's modules become stand-ins, and the tests' own are run here."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import resolve_name
from itertools import chain
from types import ModuleType
from typing import Any, NoReturn
from zlib import crc32

from autograder.bridge.types.rule import plain
from autograder.bridge.wire import BridgeBroken
from autograder.examiner.context import Context, MissingName
from autograder.examiner.handed_in import run_text
from autograder.examiner.messages import Noticed, Reached, printable
from autograder.examiner.programs import inert, loading
from autograder.examiner.programs.given import GivenScope
from autograder.examiner.programs.loading import Missing, TopStatement
from autograder.examiner.programs.project import Location, Project
from autograder.examiner.programs.stand_ins import StandIn, StudentModule, own_attributes
from autograder.pysource.names import bound_by


class NotInert(Exception):
    """A module of the tests has to be loaded anew for each student."""


class Importer:
    """With `puts_off`, imports of the student's modules wait until `catch_up`. With a bridge, they go over it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.context: Context | None = None
        self.puts_off = self.met_active_module = self.is_loading = self.has_missing = False
        self._hung: set[str] = set()  # the student's modules whose import ran out of time
        self.used_missing: BaseException | None = None  # in the current check, even if the test caught it
        self.own_modules: list[ModuleType] = []
        self._waiting: list[tuple[TopStatement, ModuleType]] = []
        self._compiled: dict[str, list[TopStatement]] = {}
        self.exec_elsewhere: Callable[..., bool] | None = None
        self._keys: dict[TopStatement, int] = {}
        self._imported: set[str] = set()
        self._put_on_path = list(sys.path)

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        execute = SourceFileLoader.exec_module

        def exec_module(loader: Any, module: ModuleType) -> None:
            """A test may load a file by its path."""
            path = self._project.relative(loader.path)
            if not (self._is_sealed and path and self._project.is_students(path)):
                return execute(loader, module)
            folder, _, name = path.rpartition("/")
            self._imported.add(name := name.removesuffix(".py"))
            module.__class__ = StandIn
            self._connect(module, Location(f"{folder}/".lstrip("/"), name, path, True))
            return None

        SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign,assignment]

    @property
    def _is_sealed(self) -> bool:
        return bool(self.context and self.context.bridge)

    def forget(self, folder: str) -> None:
        """Unload all that has come from the project, or from this copy of it."""
        for name, module in list(sys.modules.items()):
            spec = getattr(module, "__spec__", None)
            places = [spec.origin or "", *(spec.submodule_search_locations or ())] if spec else []
            if module in self.own_modules or any(str(place).startswith(folder) for place in places):
                del sys.modules[name]
        sys.path[:] = self._put_on_path
        self.own_modules, self._waiting, self.has_missing = [], [], False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if (location := self._project.locate(name)) is None:
            return None
        file = os.path.join(self._project.folder, location.path)
        is_package = location.path.endswith(("/", "__init__.py"))
        if location.path.endswith("/") and (library := PathFinder.find_spec(name, path)) and library.origin:
            return None  # a mere folder does not hide a library of its name
        if location.is_students and self.puts_off:
            self.met_active_module = True
            raise NotInert(name)
        if location.is_students and not self._is_sealed:
            folder = os.path.dirname(os.path.dirname(file) if is_package else file)
            finders = (each for each in sys.meta_path if each is not self)
            return next(filter(None, (each.find_spec(name, [folder]) for each in finders)), None)
        spec = ModuleSpec(name, self, origin=file, loader_state=location, is_package=is_package)  # type: ignore[arg-type]
        spec.has_location = not location.path.endswith("/")
        if is_package:
            spec.submodule_search_locations = [os.path.dirname(file)]
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return (StandIn if spec.loader_state.is_students else ModuleType)(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        location: Location = own_attributes(module)["__spec__"].loader_state
        if location.is_students:
            return self._connect(module, location)
        self.own_modules.append(module)
        vars(module).update(exec=partial(self._run_text, exec), eval=partial(self._run_text, eval))
        if location.path.endswith("/"):
            return None
        statements = self._statements(location.path)
        late = [each for each in statements if self.puts_off and self._imports_theirs(each.node, module)]
        put_off = [each.node for each in late]
        names = {name for node in put_off for name in self._names_bound(node, module)}
        if self.puts_off and not inert.is_inert([each.node for each in statements], put_off, names):
            self.met_active_module = True
            raise NotInert(module.__name__)
        for statement in late:
            self._waiting.append((statement, module))
            self._key(statement, module)
        for statement in statements:
            if statement not in late:
                self._execute(statement, module)
        return None

    def _statements(self, path: str) -> list[TopStatement]:
        if path not in self._compiled:
            self._compiled[path] = loading.compile_statements(os.path.join(self._project.stage, path), path)
        return self._compiled[path]

    def _run_text(self, function: Callable[..., Any], source: Any, *scopes: Any) -> Any:
        """What `exec` and `eval` mean in a test."""
        caller = sys._getframe(1)
        if function is exec and self.exec_elsewhere and self.exec_elsewhere(source, caller, *scopes):
            return None
        bridge = self.context and self.context.bridge
        return run_text(
            bridge.permits if bridge else None, function, source, scopes or (caller.f_globals, caller.f_locals)
        )

    def _connect(self, module: ModuleType, location: Location) -> None:
        """Have the candidate import it, or on `importlib.reload` run it again."""
        assert self.context
        ask, own = self.context.ask, own_attributes(module)
        if "__theirs__" in own:
            ask("program", "reload", own["__theirs__"].theirs)
            return
        if location.path in self._project.without_starter - set(self.context.job.files):
            raise MissingName(f"{location.path} was not handed in")
        if self.is_loading and location.name in self._hung:  # but a check may give it other input
            raise KeyboardInterrupt
        try:
            loaded = ask("program", "load", location.name, location.root, location.name in self._imported)
        except KeyboardInterrupt:
            self._hung.add(location.name)
            raise
        theirs, functions = plain(loaded, tuple)
        self._imported.add(location.name)
        given = GivenScope(
            self._project.sealed_names.get(location.path, set()), partial(self._statements, location.path)
        )
        given.update({name: own.get(name) for name in ("__name__", "__package__", "__file__")})
        bound = self._project.bound_in(location.path) if given.names else ()
        given.update(
            {each.__name__: partial(self._run_text, each) for each in (exec, eval) if each.__name__ not in bound}
        )
        own["__theirs__"] = StudentModule(self.context, self._project, location, theirs, functions, given)
        own.pop("__doc__", None)

    def _locations(self, node: ast.stmt, module: ModuleType) -> list[Location]:
        """The modules of the project that an import statement names, with their packages."""
        names = []
        for each in inert.imported(node):
            base = ""
            if isinstance(each, ast.ImportFrom):
                with suppress(ImportError):
                    base = resolve_name("." * each.level + (each.module or ""), module.__package__) + "."
            names += [(base + alias.name).split(".") for alias in each.names]
        prefixes = (".".join(parts[:length]) for parts in names for length in range(len(parts), 0, -1))
        return list(filter(None, map(self._project.locate, prefixes)))

    def _imports_theirs(self, node: ast.stmt, module: ModuleType) -> bool:
        return any(location.is_students for location in self._locations(node, module))

    def _names_bound(self, node: ast.stmt, module: ModuleType) -> set[str]:
        """All that an import of the student's code can bind when sealed. A `*` among them means that it is unknown."""
        names, places, project = set(bound_by(node)), self._locations(node, module), self._project
        if "*" not in names or not places[0].is_students:
            return names
        origins = project.origins(places[0].path)
        offered = set(origins).union(project.starred(places[0]), *(project.defined_in(each.path) for each in places))
        return names if inert.could_concern_pytest([*offered, *chain(*origins.values())]) else offered

    @property
    def has_put_off_a_star(self) -> bool:
        return any("*" in bound_by(statement.node) for statement, _ in self._waiting)

    def catch_up(self) -> None:
        """Run the imports that were put off, now that the tests lie in a student's folder."""
        for module in self.own_modules:
            if module.__spec__ and module.__spec__.has_location:
                module.__file__ = os.path.join(self._project.folder, module.__spec__.loader_state.path)
        for statement, module in self._waiting:
            self._execute(statement, module)

    def _execute(self, statement: TopStatement, module: ModuleType) -> None:
        context = self.context
        if not self.is_loading:  # a test imports it, and meets any error itself
            return exec(statement.code, vars(module))
        if (error := self._attempt(statement, module)) is None:
            return None
        if self.puts_off:
            self.met_active_module = True
        if not statement.only_binds or (context is None and statement.is_definition):
            raise error if isinstance(error, Exception) else ImportError(f"it raised {error!r}") from error
        self.has_missing = True
        if "*" in (names := set(bound_by(statement.node))):
            places = self._locations(statement.node, module)
            names = {name for place in places for name in self._project.defined_in(place.path)}
            names.update(*map(self._project.passed_on, places[:1]))
        loading.mark_missing(vars(module), names, Missing(error, self._fail))
        if context and isinstance(error, SyntaxError):
            context.report(Noticed(None, printable(f"SyntaxError: {vars(error).get('from_student', error)}", 500)))
        return None

    def _attempt(self, statement: TopStatement, module: ModuleType) -> BaseException | None:
        """Run the statement, and return what it raised or the bridge refused."""
        context = self.context
        error: BaseException | None = None
        key = self._key(statement, module)
        if context and context.bridge:  # pytest goes on to the next file after a crash
            context.bridge.require_idle()
        if context and (0, key) in context.job.skipped:
            return ImportError(f"the code crashed or hung at `{ast.unparse(statement.node).splitlines()[0]}`")
        if context:
            context.report(Reached(0, key))
        try:
            exec(statement.code, vars(module))
        except BridgeBroken:
            raise
        except KeyboardInterrupt:
            if context is None:
                raise
            error = ImportError(f"the code ran past its time limit at `{ast.unparse(statement.node).splitlines()[0]}`")
        except SystemExit as raised:  # it would end pytest's collection
            error = ImportError(f"it raised {raised!r}")
        except BaseException as raised:
            error = raised
        if context and context.bridge:
            context.bridge.require_idle()
            error = context.bridge.permits.take_overruling(passed=error is None) or error
        return error

    def _key(self, statement: TopStatement, module: ModuleType) -> int:
        """All imports of one module count as one statement, so that it hangs or crashes only once."""
        if statement not in self._keys:
            theirs = (each.path for each in self._locations(statement.node, module) if each.is_students)
            self._keys[statement] = (crc32(path.encode()) if (path := next(theirs, "")) else statement.key) % (1 << 30)
        return self._keys[statement]

    def _fail(self, error: BaseException) -> NoReturn:
        self.used_missing = self.used_missing or error
        raise error.with_traceback(None)
