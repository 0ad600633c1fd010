"""One student's attempt in a download, before its files are read."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import datetime

from autograder.intake.files.names import file_name
from autograder.lms.kept import Filing
from autograder.lms.model import DownloadEntry


@dataclass
class DownloadedAttempt:
    student: str
    members: dict[str, str]  # from the name in the download to the name that it was handed in under
    entry: DownloadEntry
    clock: datetime | None  # the time as the download gives it, mostly without a zone
    submitted_at: datetime | None = None
    late: bool | None = None
    group: str = ""
    draft: bool = False
    problem: str = ""
    stamps: list[str] = field(default_factory=list)  # the names of the files that give its time
    earlier: Filing | None = None  # what an earlier download said about the same entry

    @property
    def upload(self) -> int:
        """Canvas's number for the newest of its files, and 0 in other downloads."""
        if self.entry.key[0] != "canvas":
            return 0
        found = (re.search(rf"{self.entry.key[1]}_(\d{{1,18}})_", file_name(name)) for name in self.members)
        return max((int(each[1]) for each in found if each), default=0)

    @property
    def filing(self) -> Filing:
        at = self.submitted_at or (self.earlier.submitted_at if self.earlier and self.clock else None)
        clock = self.clock.isoformat() if self.clock else ""
        return Filing(self.student, self.entry.key, self.entry.attempt, at, self.group, clock, self.upload)
