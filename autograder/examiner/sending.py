"""Decides how each of the test's values crosses, where the table of types does not copy it."""

from __future__ import annotations

from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

import numpy as np

from autograder.bridge.codec import FOREIGN, Encoder
from autograder.bridge.objects import library_name
from autograder.bridge.policy import Cause, Permits
from autograder.bridge.proxy import is_proxy
from autograder.bridge.shared import SharedObjects
from autograder.bridge.types.instances import LIBRARY_OBJECT
from autograder.bridge.types.rule import Pinned, TypeRule
from autograder.bridge.types.standard import NAMED_TUPLE
from autograder.examiner.lending import Lender, is_bag_of_attributes
from autograder.examiner.patches import PATCHES


@dataclass
class SpecialValues:
    """Those of the test's values that must not be taken for what they seem."""

    student: object = field(default_factory=object)  # stands for the student's notebook as a whole
    mirrors: dict[int, int] = field(default_factory=dict)  # the student's exception classes: their numbers, by id
    resized: dict[int, Any] = field(default_factory=dict)  # arrays whose memory has moved, by id


def is_given_module(value: Any) -> bool:
    return issubclass(type(value), ModuleType) and value.__name__.partition(".")[0] in PATCHES.given_modules


class ExaminerEncoder(Encoder):
    sends_layouts = keeps_nans = True

    def __init__(self, shared: SharedObjects, permits: Permits, lender: Lender, special: SpecialValues) -> None:
        super().__init__(shared)
        self._permits, self._lender, self._special = permits, lender, special

    def state(self, value: Any, rule: TypeRule, depth: int = 0, tracked: bool = True) -> list[Any]:
        if self._special.resized and isinstance(value, np.ndarray) and id(value.base) in self._special.resized:
            raise self._permits.refuse(Cause.CANNOT_CROSS, "The test passes a view of an array that was resized.")
        return super().state(value, rule, depth, tracked)

    def foreign(self, value: Any, depth: int, tracked: bool) -> Any:
        value = value.value if type(value) is Pinned else value
        if is_proxy(value):
            return [FOREIGN, "object", value._proxy_number]
        if id(value) in self._special.mirrors:
            return [FOREIGN, "object", self._special.mirrors[id(value)]]
        if value is self._special.student:
            return [FOREIGN, "student"]
        if name := library_name(value) or (is_given_module(value) and (value.__name__, "")):
            return [FOREIGN, "named", *name]
        if issubclass(type(value), tuple) and hasattr(value, "_fields"):
            return self.state(value, NAMED_TUPLE, depth, tracked)
        if self._lender.lends_objects and is_bag_of_attributes(value):
            return self.by_rule(value, LIBRARY_OBJECT, depth, tracked)
        if description := self._lender.describe(value):
            return [FOREIGN, *(self.encode(part, depth + 1, False) for part in description)]
        detail = f"The test passes in an object of type {type(value).__name__}, which cannot leave the test's process."
        raise self._permits.refuse(Cause.CANNOT_CROSS, detail)
