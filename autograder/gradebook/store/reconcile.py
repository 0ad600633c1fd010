"""Which of the hand-ins in a folder or download are new attempts.

A stored attempt never changes, and reading a source again adds nothing. The same files handed in at another time are
another attempt. Only a correction of the source sets an attempt aside, and then that attempt is still kept.
"""

from __future__ import annotations

from datetime import datetime

from msgspec import Struct

from autograder.gradebook.model import WEB, Attempt


class Arrival(Struct):
    """A hand-in, with a digest in place of its files."""

    digest: str
    submitted_at: datetime | None
    late: bool | None
    source: str
    is_newest: bool = False
    misread_time: datetime | None = None


def new_attempts(
    arrivals: list[Arrival], recorded: list[Attempt], replaced: set[int]
) -> list[tuple[Arrival, int | None]]:
    """Those of one student's `arrivals` that need a record, each with the id of the attempt that it corrects, if any.

    `recorded` holds their attempts in the order of recording, with those whose ids are in `replaced`.
    """
    distinct = {(each.digest, each.submitted_at): each for each in arrivals}
    timed = {digest for digest, at in distinct if at}
    arrivals = [each for each in distinct.values() if each.submitted_at or each.digest not in timed]
    arrivals.sort(key=lambda each: (each.submitted_at is None, each.submitted_at))
    standing = [attempt for attempt in recorded if attempt.id not in replaced]
    # The source no longer holds these, so one of them may be what an arrival corrects.
    gone = [attempt for attempt in standing if (attempt.digest, attempt.submitted_at) not in distinct]
    found = []
    for arrival in arrivals:
        has_changed = _has_changed(arrival.source, arrivals, recorded)
        corrected = _corrected(arrival, gone, standing, recorded, has_changed)
        if corrected or _is_new(arrival, standing, recorded, has_changed):
            found.append((arrival, corrected.id if corrected else None))
            gone = [attempt for attempt in gone if attempt is not corrected]
    return found


def _has_changed(source: str, arrivals: list[Arrival], recorded: list[Attempt]) -> bool:
    """Whether this source has given other work since any of the arrivals was last recorded."""
    digests = {each.digest for each in arrivals}
    last = next((each for each in reversed(recorded) if each.source == source or each.digest in digests), None)
    return last is not None and last.digest not in digests


def _corrected(
    arrival: Arrival, gone: list[Attempt], standing: list[Attempt], recorded: list[Attempt], has_changed: bool
) -> Attempt | None:
    """The attempt that the arrival is a better record of. `has_changed` says that its source held other work before."""
    digest, at = arrival.digest, arrival.submitted_at
    same = [attempt for attempt in standing if (attempt.digest, attempt.submitted_at) == (digest, at)]
    if at is None:  # an LMS takes its late mark back when an extension is granted
        return same[-1] if same and same[-1].late and arrival.late is False else None
    if same:
        return None
    for attempt in reversed(gone):
        if attempt.digest == digest and attempt.submitted_at in (None, arrival.misread_time):
            return attempt  # its time is now known, or was read in the wrong zone
    if has_changed or all(attempt.digest != digest for attempt in recorded):
        return next(
            (attempt for attempt in reversed(gone) if attempt.submitted_at == at), None
        )  # its files were mended
    return None


def _is_new(arrival: Arrival, standing: list[Attempt], recorded: list[Attempt], has_changed: bool) -> bool:
    same_files = [attempt for attempt in recorded if attempt.digest == arrival.digest]
    if arrival.submitted_at:
        # Files that we know, with another attempt's time, are an old Moodle zip read with a newer worksheet.
        return not same_files or all(attempt.submitted_at != arrival.submitted_at for attempt in recorded)
    if standing and standing[-1].digest == arrival.digest:
        return False
    return has_changed or arrival.is_newest or all(attempt.source == WEB for attempt in same_files)
