"""nbgrader's `timestamp.txt`."""

from __future__ import annotations

import re
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from autograder.errors import UnclearSubmission
from autograder.files import decode_text

FILE_NAME = "timestamp.txt"
_EXAMPLE = "2026-10-05 23:59:00 -05:00"
_MAX_LENGTH = 100
_AS_NBGRADER_WRITES = re.compile(rb"(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?)(?: UTC)?\s*")
_AMBIGUOUS = ("CST", "IST")  # each is used by several large countries


def read_timestamp(data: bytes) -> datetime | None:
    """The moment in UTC, which is also the zone where none is named. An empty file gives None."""
    text = ""
    try:
        if usual := _AS_NBGRADER_WRITES.fullmatch(data):  # every student's is read on every run, and dateutil is slow
            text = usual[1].decode()
            return datetime.fromisoformat(text).replace(tzinfo=UTC)
        text = " ".join((decode_text(data[: 10 * _MAX_LENGTH]) or data[:_MAX_LENGTH].decode("latin-1")).split())
        return parse_moment(text) if text.strip("\ufeff") else None
    except (ValueError, ArithmeticError) as error:
        raise UnclearSubmission(
            f"{FILE_NAME} holds {text[:_MAX_LENGTH]!r}, which is not a clear time: {error}.",
            f"Write it like {_EXAMPLE}.",
        ) from None


def parse_moment(text: str) -> datetime:
    """A date and time with any kind of zone, in UTC. Raises ValueError or ArithmeticError where it is not clear."""
    from dateutil import parser

    if len(text) > _MAX_LENGTH:
        raise ValueError("it is too long")
    # dateutil does not take a name such as Europe/Rome, and reads UTC+3 as three hours west.
    rest, _, last = text.rpartition(" ")
    region = last if re.match("[A-Za-z]+/", last) else None
    text = re.sub(r"(UTC|GMT) ?(?=[+-])", "", rest if region else text)

    def parse(default: datetime, dayfirst: bool) -> datetime:
        zones = lambda name, offset: _zone(region or name, offset)  # noqa: E731
        moment: datetime = parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=zones)
        return moment

    moment = parse(datetime(2000, 1, 1), dayfirst=False)
    if not re.match(r"\d{4}\D\d\d?\D\d", text) and moment != parse(datetime(2001, 3, 3), dayfirst=True):
        raise ValueError("its day, month and year can be read in several ways")
    return moment.astimezone(UTC)


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if offset is not None or name is None:
        return timezone(timedelta(seconds=offset or 0))
    if name in time.tzname:
        return timezone(-timedelta(seconds=time.timezone if name == time.tzname[0] else time.altzone))
    if name in _abbreviations() and name not in _AMBIGUOUS:
        return timezone(_abbreviations()[name])
    try:
        return ZoneInfo(name)
    except (KeyError, OSError):
        raise ValueError(f"{name} does not name one zone (set TZ to yours, such as TZ=America/Chicago)") from None


@cache
def _abbreviations() -> dict[str | None, timedelta]:
    """The offset that most zones of the time zone database mean by each abbreviation, such as EDT."""
    offsets: dict[str | None, Counter[timedelta]] = defaultdict(Counter)
    for zone in map(ZoneInfo, sorted(available_timezones())):
        for moment in (datetime(2020, 1, 15, tzinfo=zone), datetime(2020, 7, 15, tzinfo=zone)):
            offsets[moment.tzname()][moment.utcoffset() or timedelta()] += 1
    return {name: counted.most_common(1)[0][0] for name, counted in offsets.items()}
