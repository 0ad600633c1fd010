"""What the candidate is told about a submission before it runs it. The student's code can read all of this."""

from __future__ import annotations

import random
from collections.abc import Callable
from enum import StrEnum

from msgspec import Struct


class CellMode(StrEnum):
    """Whose a cell is, which decides how it runs."""

    GIVEN = "given"  # the instructor's; it stops at its first error, as in Jupyter
    STUB = "stub"  # an untouched answer cell; like a given one, but it never undoes an answer above it
    WRITTEN = "written"  # the student's; it goes on after an error
    TRY_IT = "try-it"  # an untouched example; it runs only if an answer needs one of its names


SourceCell = tuple[str, str]  # a cell's text and its CellMode


class Reseeding(Struct, frozen=True):
    """What happens before each cell, in an assignment that makes its random numbers repeatable that way."""

    seed: int
    variable: str = ""  # it is set to the seed; without one, the global generators are seeded

    def apply(self, bind: Callable[[str, int], object]) -> None:
        if self.variable:
            bind(self.variable, self.seed)
        else:
            import numpy.random  # here, so that loading a course need not import it

            numpy.random.seed(self.seed)
            random.seed(self.seed)


class RunPlan(Struct, frozen=True, omit_defaults=True):
    """The facts about one notebook that its cells do not tell."""

    answers: frozenset[str] = frozenset()  # the global names that answer a question
    functions: frozenset[str] = frozenset()  # the names that must be functions or classes
    forbidden: tuple[str, ...] = ()  # the dotted names that any question forbids
    given_lines: frozenset[str] = frozenset()  # the instructor's lines of code, which may use forbidden names
    given_modules: frozenset[str] = frozenset()  # the paths of the instructor's .py files, which may too
    handed_in: tuple[str, ...] = ()  # the paths of the student's other files
    gpu_names: frozenset[str] = frozenset()  # the global names that depend on whether there is a GPU
    reseeding: Reseeding | None = None
    is_script: bool = False  # the cells come from a .py file
    has_foreign_paths: bool = False  # the code names a folder on the student's own machine
    calls_system: bool = False  # the code may call `os.system`
    has_less_memory: bool = False  # than the assignment allows
    has_moved: bool = False  # the code runs away from the student's own machine, so its paths may lead nowhere
