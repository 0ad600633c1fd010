"""The marked regions of a cell: solutions, hidden tests and mark schemes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

Place = Literal["outside", "begin", "inside", "end"]


class Markers(Struct, frozen=True):
    """A marker counts anywhere in a line, and takes the line with it. An unclosed region runs to the cell's end."""

    begin: str
    end: str
    enforced: bool = True  # whether a region is an error outside the kind of cell that it is meant for

    def lines(self, source: str) -> Iterator[tuple[Place, str]]:
        """Each line, with where it stands in relation to the regions."""
        place: Place = "outside"
        for line in source.split("\n"):
            if self.begin in line:
                yield "begin", line
                place = "inside"
            elif self.end in line:
                yield "end", line
                place = "outside"
            else:
                yield place, line

    def remove(self, source: str, stub: str | None = None) -> str:
        """The source without its regions, or with `stub` in the place of each."""
        kept = []
        for place, line in self.lines(source):
            if place == "outside":
                kept.append(line)
            elif place == "begin" and stub is not None:
                indent = line[: len(line) - len(line.lstrip())]
                kept += [indent + part for part in stub.split("\n")]
        return "\n".join(kept)

    def content(self, source: str) -> str:
        return "\n".join(line for place, line in self.lines(source) if place == "inside")

    def unmark(self, source: str) -> str:
        return "\n".join(line for place, line in self.lines(source) if place in ("outside", "inside"))
