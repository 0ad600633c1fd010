"""Who has left the class, given that a class list may cover only some of its sections."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping

from autograder.errors import AutograderError


class MostWouldLeave(AutograderError):
    """A class list lacks most of the students whom it should have. Nothing was stored."""

    def __init__(self, source: str, leaving: list[str], expected: int) -> None:
        self.leaving = leaving
        names = ", ".join(leaving[:10]) + f" and {len(leaving) - 10} more" * (len(leaving) > 10)
        super().__init__(
            f"{source} lacks {len(leaving)} of {expected} students, who would leave the class: {names}. "
            "Nothing was changed.",
            "If it lists one more section, read it with `roster --add`. If they have all left, use `roster --replace`.",
            browser="Say whether it lists one more section, or the whole class.",
        )


class Sections:
    """The parts of the class. A part is a section that a list named, or else the students who came in one list."""

    def __init__(self, known: Mapping[str, str], enrolled: Collection[str], listed: Mapping[str, str]) -> None:
        """`known` is each student's part so far. `listed` has the new list's students, each with its section or ""."""
        self._before = {student: known.get(student, "") for student in enrolled}
        self._known, self._listed = known, listed
        sizes = Counter(self._before.values())
        self._present = Counter(part for student, part in self._before.items() if student in listed)
        # One student who has changed sections must not make the new list stand for their old section.
        self._covered = set(listed.values()) - {""}
        self._covered |= {part for part, count in self._present.items() if 2 * count > min(sizes[part], len(listed))}

    def leaving(self, source: str) -> list[str]:
        """Those whom the list lacks, in the parts that it covers. Raises `MostWouldLeave` if they are the majority."""
        expected = [student for student, part in self._before.items() if part in self._covered or not self._covered]
        leaving = [student for student in expected if student not in self._listed]
        if 2 * len(leaving) > len(expected):
            raise MostWouldLeave(source, leaving, len(expected))
        return leaving

    def updated(self, *, whole_class: bool) -> dict[str, str]:
        """Each student's part once the list is stored. Newcomers join the part that the list is mostly made of."""
        new_part = f"list {len(self._known)}"
        usual = next((part for part, _ in self._present.most_common() if part in self._covered), new_part)
        earlier = {} if whole_class else self._before
        return {**self._known, **{s: section or earlier.get(s, usual) for s, section in self._listed.items()}}
