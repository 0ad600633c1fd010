"""A class's grades, in a fraction of the memory that they would take as objects."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import msgpack

from autograder.gradebook.grades.final import Scheme
from autograder.gradebook.model import Grade
from autograder.gradebook.store.attempts import attempts_in
from autograder.gradebook.store.changes import changes_in, in_force_after

_RAW = -12  # no header, and a window of 4 kB, which is quick to set up


class Grades(Mapping[str, Grade]):
    """As they stood when it was made. It keeps the records packed, and computes a grade each time one is asked for."""

    def __init__(self, scheme: Scheme, *, compress: bool) -> None:
        self._scheme, self._compress = scheme, compress
        self._records: dict[str, bytes] = {}
        self._sample = b""  # the records of the first to hand in, which the others' mostly repeat

    def add(self, student: str, attempts: Sequence[tuple[Any, ...]], changes: Sequence[tuple[Any, ...]]) -> None:
        records = msgpack.encode((attempts, changes))
        if self._compress:
            if attempts and not self._sample:
                self._sample = records
            packer = zlib.compressobj(1, wbits=_RAW, memLevel=3, zdict=self._sample)
            records = packer.compress(records) + packer.flush()
        self._records[student] = records

    def __getitem__(self, student: str) -> Grade:
        records = self._records[student]
        if self._compress:
            records = zlib.decompressobj(_RAW, self._sample).decompress(records)
        attempts, changes = msgpack.decode(records)
        return self._scheme.grade(student, attempts_in(attempts), in_force_after(changes_in(changes))[student])

    def __contains__(self, student: object) -> bool:
        return student in self._records

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def __repr__(self) -> str:
        return f"<Grades of {len(self)} students in {self._scheme.assignment}>"
