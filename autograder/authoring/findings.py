"""The report that `validate` returns."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct

from autograder.course.findings import Finding


class CodeChange(Struct, frozen=True):
    """One small change to the reference. The texts are of one statement, in a standard layout."""

    question: str
    place: str
    before: str
    after: str


class Mutation(Struct):
    """What came of the mutants of one assignment."""

    caught: int = 0
    survivors: list[CodeChange] = []  # they earn every point, and no one has said why they should
    equivalent: list[tuple[CodeChange, str]] = []  # with the author's reason
    marks_file: str = ""

    @property
    def total(self) -> int:
        return self.caught + len(self.survivors) + len(self.equivalent)


class Validation(Struct):
    """The report on one assignment. It is true if the assignment is sound."""

    assignment: str
    problems: list[str] = []
    warnings: list[str] = []
    summary: str = ""  # of what was graded; empty where nothing could be
    mutation: Mutation | None = None  # None where mutants were skipped

    @property
    def is_sound(self) -> bool:
        return not self.problems and not (self.mutation and self.mutation.survivors)

    def __bool__(self) -> bool:
        return self.is_sound

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            found = self.warnings if finding.is_warning else self.problems
            if finding.text not in found:
                found.append(finding.text)
