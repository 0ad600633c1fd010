"""A record of everything that some lines of code can read, made only if all of it is free of hidden state.

The argument is a closed world. If the values that the lines name, and all that those hold, are plain data, Python
functions and classes, and built-ins that depend on their arguments alone, then running the lines again from an equal
record does the same again. A clock, a file, a generator or any other object that is not listed here has no record.
"""

from __future__ import annotations

import _bisect
import _heapq
import builtins
import dis
import io
import math
import os
import re
import sys
from collections import OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from itertools import chain
from struct import pack
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    NoneType,
)
from typing import Any
from weakref import getweakrefcount

from autograder.bridge.objects import ABSENT
from autograder.candidate.loops import arrays, keyboard


class NoProof(Exception):
    """The code can reach something that may change by itself, or too much to record."""


def _built_in(names: str) -> list[Any]:
    return [getattr(builtins, name) for name in names.split()]


_SCALARS = frozenset({int, bool, str, bytes, NoneType, type(...), type(NotImplemented)})
_SEQUENCES = (list, tuple, deque, bytearray, set, frozenset)
_MAPPINGS = (OrderedDict, defaultdict, dict)
_DATA = (*_SCALARS, *_SEQUENCES, *_MAPPINGS, float, complex, range, slice)
_FIELD = type(namedtuple("_Record", "field").field)  # type: ignore[attr-defined]

# An object's address is the allocator's secret. It shows in the object's text and in the order of a set.
_SHOW_ADDRESSES = _built_in("str repr ascii format set frozenset")
_MAKE_OBJECTS = _built_in("object type iter map filter zip enumerate reversed super")
_PURE = {
    id(each): each
    for each in (
        *_DATA,
        *_SHOW_ADDRESSES,
        *_MAKE_OBJECTS,
        *_built_in("abs all any bin callable chr divmod hex isinstance issubclass len max min next oct ord pow print"),
        *_built_in("round sorted sum"),
        *(each for each in vars(builtins).values() if isinstance(each, type) and issubclass(each, BaseException)),
        *(each for module in (math, _heapq, _bisect) for each in vars(module).values() if type(each) is type(len)),
    )
}
_SHOWING_IDS, _MAKING_IDS = set(map(id, _SHOW_ADDRESSES)), set(map(id, _MAKE_OBJECTS))
_SHOWING_OPERATIONS = re.compile("FORMAT|CONVERT_VALUE|_SET$|^SET_(ADD|UPDATE)")
_SHOWING_METHODS = frozenset({"format", "format_map", "keys", "items"})  # `a.keys() & b` is a set
_METHODS = frozenset(name for cls in _DATA for name in dir(cls) if callable(getattr(cls, name)))
_FILL_A_SET = re.compile(r"add|union|intersection|symmetric_difference|\w*update|__init__")
_SET_OPERATORS = re.compile(r"[-&|^]=?")
# A NaN, an exception and a dict's values are hashed by their address. Any arithmetic on floats can give a NaN.
_MAKE_ODD_KEYS = frozenset({"/", "/=", "**", "**=", "values"})
_PLAIN_KEYS_ONLY = {id(each) for each in (*_SCALARS, *_SEQUENCES, *_MAPPINGS, range, *_SHOW_ADDRESSES)} | {
    id(each) for each in _built_in("abs all any chr divmod isinstance len max min ord print sorted sum")
}
# These leave traces in a set's table, which decide what a later `pop` gives.
_SHRINK_A_SET = re.compile(r"pop|remove|discard|clear|\w+_update|__init__|[-&^]=")
_INTERNALS = re.compile(r"__(?!init__)\w+__|(gi|cr|ag)_\w+")
_FIELD_WITH_A_DOT = re.compile(r"\{[^:{}]*\.")  # str.format follows it to any attribute
# Python hands a variable that piles up to these, as in `total += item`, `text = item + text` and `item.count += 1`.
_TAKE_A_PILE = re.compile(r"__(r?add|rsub|rmul|rtruediv|setattr|getattribute|array\w*)__")
_STREAMS = ("autograder.candidate.outputs._Stream", "_pytest.capture.CaptureIO", "ipykernel.iostream.OutStream")


@lru_cache(maxsize=256)
def instructions(code: CodeType, filename: str) -> list[tuple[int | None, dis.Instruction]]:
    """Each with its line. Code from two files can compare equal."""
    return [(each.positions.lineno if each.positions else None, each) for each in dis.get_instructions(code)]


class CodeReach:
    """What the lines that have run can get at, by their instructions."""

    def __init__(self) -> None:
        self.attributes: set[str] = set()  # and operators, such as "%"
        self.constants: list[Any] = []
        self.uncalled: set[str] = set()  # attributes whose value is kept, which may be a fresh bound method
        self.shows_addresses = self.makes_objects = self.makes_sets = False

    def add(self, code: CodeType, lines: Collection[int]) -> tuple[list[str], list[str]]:
        """Returns the names that these lines may look up among the local variables, and among the global ones."""
        local, outer = set[str](), set[str]()
        for line, each in instructions(code, code.co_filename):
            operation, argument = each.opname, each.argval
            if line is not None and line not in lines:
                continue
            if operation.startswith("IMPORT") or operation == "LOAD_BUILD_CLASS":
                raise NoProof
            if operation.endswith(("_GLOBAL", "_GLOBALS", "_NAME")):
                outer.add(argument)
                local.update([argument] if operation.endswith("_NAME") else [])
            elif each.opcode in dis.hasname:
                self.attributes.add(argument)
                is_called = operation == "LOAD_METHOD" or (sys.version_info >= (3, 12) and (each.arg or 0) & 1)
                self.uncalled.update([] if is_called else [argument])
            elif each.opcode in dis.haslocal or each.opcode in dis.hasfree:
                local.update(argument if type(argument) is tuple else [argument])
            elif operation == "BINARY_OP":
                self.attributes.add(each.argrepr)
            elif each.opcode in dis.hasconst and type(argument) is CodeType:
                self.makes_objects |= not argument.co_name.endswith("comp>")
            elif each.opcode in dis.hasconst and type(argument) in _DATA:  # any other is an observer of the grader's
                self.constants.append(argument)
            elif operation == "MATCH_CLASS":  # it reads attributes that no instruction names
                raise NoProof
            self.shows_addresses |= bool(_SHOWING_OPERATIONS.search(operation))
            self.makes_sets |= "SET" in operation.split("_")
        if any(map(_INTERNALS.fullmatch, self.attributes)):
            raise NoProof
        return sorted(local), sorted(outer)


class LoopState:
    """The values of `roots`, and all that they hold. It raises NoProof at more than `most` objects.

    `unread` names the attributes that only pile up, each with the ids of the types for which that is harmless.
    """

    def __init__(
        self, roots: Iterable[Any], reach: CodeReach, most: int, unread: Mapping[str, Collection[int]]
    ) -> None:
        self._attributes, self._most, self._unread = reach.attributes, most, unread
        self.piles: list[Any] = []  # the values of such attributes, which are left out
        self._kept: list[Any] = []
        self._modules: set[str] = set()
        self._uses_numpy = self._calls_numpy = False
        self._makes_sets, self._makes_odd_keys = reach.makes_sets, not _MAKE_ODD_KEYS.isdisjoint(reach.attributes)
        self._shows_addresses = reach.shows_addresses or not _SHOWING_METHODS.isdisjoint(reach.attributes)
        self._makes_objects, self._has_set = reach.makes_objects or not _METHODS.isdisjoint(reach.uncalled), False
        self._methods = set(reach.attributes)
        self.may_read_a_pile = False  # in a special method
        self.prints = False
        self._values = [*roots, *reach.constants]  # kept alive, so that no two of them can share an id
        self._numbers: dict[int, int] = {}
        self._classes: set[int] = set()
        self._addresses: list[int] = []
        self.tokens: list[Any] = []
        for value in self._values:  # which grows as it goes
            if id(value) in self._numbers:  # `is` can tell one object from two equal ones
                self.tokens.append(self._numbers[id(value)])
            else:
                self._numbers[id(value)] = len(self._numbers)
                self.tokens.append((id(type(value)), self._describe(value), len(self._values)))
        if self._has_set and any(map(_SHRINK_A_SET.fullmatch, self._methods)):
            raise NoProof
        if self._uses_numpy:
            self._check_numpy(reach)
        if (self._shows_addresses and self._makes_objects) or (self._makes_odd_keys and self._fills_a_set()):
            raise NoProof
        self.tokens += self._addresses if self._shows_addresses else ()

    def _check_numpy(self, reach: CodeReach) -> None:
        """Its functions read attributes that no instruction names, as `np.size(x)` does."""
        names = arrays.attribute_names()
        self._makes_odd_keys = True
        self._makes_objects |= not names.isdisjoint(reach.uncalled - {"shape", "size", "ndim", "T"})
        has_other_modules = any(name != "math" and not arrays.is_from_numpy(name) for name in self._modules)
        if self._calls_numpy and (has_other_modules or not names.isdisjoint(self._unread)):
            raise NoProof
        if not arrays.only_computes(self._methods):
            raise NoProof

    def _fills_a_set(self) -> bool:
        has_views = not self._methods.isdisjoint(("keys", "items"))
        return (
            self._makes_sets
            or (self._has_set and any(map(_FILL_A_SET.fullmatch, self._methods)))
            or (has_views and any(map(_SET_OPERATORS.fullmatch, self._methods)))
        )

    def __len__(self) -> int:
        return len(self._values)

    def note_identity(self, value: Any) -> None:
        """Record which of the other objects this one is, if any, and nothing that it holds."""
        self.tokens.append(self._numbers.setdefault(id(value), len(self._numbers)))

    def _hold(self, parts: Iterable[Any], count: int = 0) -> None:
        if len(self._values) + count > self._most:
            raise NoProof
        self._values += parts

    def _describe(self, value: Any) -> Any:
        """What tells it from others of its type, besides its parts, which join the queue."""
        cls = type(value)
        if cls is str:
            self._read_as_format(value)
        if id(cls) in _PURE and cls in _SCALARS:
            return value
        if value is ABSENT:
            return None
        if id(value) in _PURE:
            self._shows_addresses |= id(value) in _SHOWING_IDS
            self._makes_objects |= id(value) in _MAKING_IDS
            self._makes_sets |= value is set or value is frozenset
            self._makes_odd_keys |= id(value) not in _PLAIN_KEYS_ONLY
            self.prints |= value is _PRINT
            return id(value)
        if cls is type:
            self._makes_objects = True
            return self._add_class(value)
        if cls is ModuleType and ("__getattr__" not in vars(value) or value is sys.modules.get("numpy")):
            self._modules.add(str(vars(value).get("__name__")))
            self._hold(vars(value).get(name, ABSENT) for name in sorted(self._attributes))
            return id(value)
        if type(cls) is type and arrays.is_from_numpy(cls.__module__):
            return self._describe_numpy(value)
        if getweakrefcount(value):  # a callback may run when it dies
            raise NoProof
        if id(cls) in _PURE and cls in _DATA:
            return self._describe_data(value, cls)
        self._addresses.append(id(value))
        return self._describe_object(value, cls)

    def _describe_numpy(self, value: Any) -> Any:
        self._uses_numpy = True
        if arrays.is_pure_function(value):
            self._calls_numpy = True
            return id(value)
        if arrays.is_number(value):
            self._addresses += [id(value)] if value != value else []
            return value.tobytes()
        if getweakrefcount(value) or not arrays.is_small_array(value) or not (found := arrays.describe_array(value)):
            raise NoProof
        self._hold([value.base])
        return found

    def _read_as_format(self, text: str) -> None:
        self._shows_addresses |= "%" in self._attributes and "%" in text
        if not self._attributes.isdisjoint(("format", "format_map")) and _FIELD_WITH_A_DOT.search(text):
            raise NoProof

    def _describe_data(self, value: Any, cls: Any) -> Any:
        """`cls` is the built-in type, of which the value's own may be a subclass."""
        if cls is OrderedDict and any(id(type(key)) not in _PURE for key in dict.__iter__(value)):
            raise NoProof  # going over it would call the keys' own methods
        if cls in _MAPPINGS:
            self._hold(chain.from_iterable(cls.items(value)), 2 * cls.__len__(value))
            return self._hold([_read(vars(cls)["default_factory"], value)] if cls is defaultdict else [])
        if cls in _SEQUENCES:
            self._hold(cls.__iter__(value), cls.__len__(value))
            if cls is set or cls is frozenset:  # its table has a history that an equal set's has not
                self._shows_addresses, self._has_set = True, self._has_set or cls is set
                return id(value), cls.__sizeof__(value)
            return _read(vars(cls)["maxlen"], value) if cls is deque else None
        if type(value) is not cls:
            raise NoProof
        if cls is range or cls is slice:
            return self._hold([value.start, value.stop, value.step])
        self._makes_odd_keys = True
        self._addresses += [id(value)] if value != value else []  # the hash of a NaN is its address
        return pack("dd", value.real, value.imag)

    def _describe_object(self, value: Any, cls: type) -> Any:
        if cls is FunctionType:
            if value.__code__ is keyboard.INPUT_CODE and vars(value)[keyboard.IS_SETTLED]():
                self._makes_odd_keys = True
                return id(value)
            home = str(value.__globals__.get("__name__"))
            if home.startswith("autograder.") or arrays.is_from_numpy(home):  # their lines are not followed
                raise NoProof
            self._hold([value.__defaults__, value.__kwdefaults__, vars(value), *(value.__closure__ or ())])
            return id(value.__code__), id(value.__globals__)
        if cls is CellType:
            return self._hold([_read(CellType.cell_contents, value)])
        if cls is MethodType:
            return self._hold([value.__func__, value.__self__])
        if cls is BuiltinFunctionType and id(type(value.__self__)) in _PURE and type(value.__self__) in _DATA:
            if value.__self__ is None or _INTERNALS.fullmatch(value.__name__) or value.__name__ in _SHOWING_METHODS:
                raise NoProof
            self._methods.add(value.__name__)
            self._hold([value.__self__])
            return value.__name__
        if cls is property:
            return self._hold([value.fget, value.fset, value.fdel])
        if cls is staticmethod or cls is classmethod:
            self._makes_objects |= cls is classmethod
            return self._hold([value.__func__])
        return None if cls is object else self._describe_instance(value, cls)

    def _describe_instance(self, value: Any, cls: type) -> Any:
        if id(cls) in _PURE:  # such as an iterator
            raise NoProof
        self._add_class(cls)
        built_in = next(base for base in cls.__mro__ if id(base) in _PURE)
        if built_in is not object and built_in not in (*_SEQUENCES, *_MAPPINGS):
            raise NoProof
        for base in cls.__mro__[: cls.__mro__.index(built_in)]:
            self._hold(_read(each, value) for each in vars(base).values() if type(each) is MemberDescriptorType)
        if cls.__dictoffset__:
            self._hold([self._without_piles(object.__getattribute__(value, "__dict__"))])
        return None if built_in is object else self._describe_data(value, built_in)

    def _without_piles(self, attributes: dict[str, Any]) -> dict[str, Any]:
        if not self._unread or type(attributes) is not dict or any(type(name) is not str for name in attributes):
            return attributes
        piles = {name: each for name, each in attributes.items() if id(type(each)) in self._unread.get(name, ())}
        if not piles:
            return attributes
        self.piles += piles.values()
        self._kept.append(attributes)  # something else may hold it too, so it must stay the same dict
        self.tokens.append((id(attributes), *((name, id(type(each))) for name, each in piles.items())))
        return {name: None if name in piles else each for name, each in attributes.items()}

    def _add_class(self, cls: type) -> int:
        """A class that is written in C has methods that are not known to be pure, and so fails here."""
        if type(cls) is not type:
            raise NoProof
        for base in cls.__mro__:
            if id(base) not in _PURE and id(base) not in self._classes:
                self._classes.add(id(base))
                members = vars(base)
                is_compiled = base.__flags__ & _IMMUTABLE_TYPE or not base.__flags__ & _HEAP_TYPE
                if is_compiled or "__del__" in members or not _is_slot(members.get("__dict__", _SLOT)):
                    raise NoProof
                self.may_read_a_pile |= any(map(_TAKE_A_PILE.fullmatch, members))
                readable = {name: each for name, each in members.items() if _can_be_read(name, each)}
                self.tokens.append(tuple(readable))
                self._hold(readable.values())
        return id(cls)


_PRINT = print
_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
_SLOT = vars(slice)["start"]


def _is_slot(member: Any) -> bool:
    kind = type(member)
    return kind is MemberDescriptorType or (kind is GetSetDescriptorType and member.__name__ == "__dict__")


def _can_be_read(name: str, member: Any) -> bool:
    """Code that names an attribute such as `__doc__` has no record, but Python calls special methods unasked."""
    if _is_slot(member) or type(member) is _FIELD or name == "__weakref__":
        return False
    return not _INTERNALS.fullmatch(name) or callable(member) or hasattr(type(member), "__get__")


def _read(slot: Any, value: Any) -> Any:
    try:
        return slot.__get__(value)
    except (AttributeError, ValueError):  # it is empty
        return ABSENT


def printing_cannot_fail() -> bool:
    """Whether standard output takes any amount of text, unlike a file, a pipe or a stream of the test's own."""
    stream: Any = sys.stdout
    cls = type(stream)
    if cls is io.TextIOWrapper and stream is sys.__stdout__:
        return os.path.samestat(os.fstat(1), os.stat(os.devnull))
    is_known = cls is io.StringIO or f"{cls.__module__}.{cls.__name__}" in _STREAMS
    return is_known and "write" not in vars(stream)
