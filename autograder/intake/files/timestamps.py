"""nbgrader's `timestamp.txt`."""

from __future__ import annotations

import json
import re
import time
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from autograder.errors import UnclearSubmission

FILE_NAME = "timestamp.txt"
_EXAMPLE = "2026-10-05 23:59:00 -05:00"
_MAX_LENGTH = 100
_AS_NBGRADER_WRITES = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?")

# CST and IST are left out: each names several zones.
_HOURS_EAST = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3,
    "NST": -3.5, "NDT": -2.5, "AST": -4, "ADT": -3, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6,
    "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10, "WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "IDT": 3,
    "PKT": 5, "WIB": 7, "HKT": 8, "JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10,
    "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
# The zone is read here, since dateutil drops most names and turns UTC+3 into UTC-3.
_ZONE = re.compile(
    r"""(?P<clock>\d:\d\d(?::\d\d)?+(?:[.,]\d+)?+(?:\s*[AP]M\b)?+)\s*
        (?: (?:UTC|GMT)?\s*(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?!\d) | (?P<name>[A-Z][\w/+-]*) )""",
    re.VERBOSE | re.IGNORECASE,
)


def read_timestamp(data: bytes) -> datetime | None:
    """The moment in UTC, which is also the zone where none is named. An empty file gives None."""
    text = " ".join(data.decode(json.detect_encoding(data), "replace").split())
    if not text:
        return None
    try:
        if len(text) > _MAX_LENGTH:
            raise ValueError("it is too long")
        zone = _ZONE.search(text)
        moment = _local_time(_ZONE.sub(r"\g<clock>", text, count=1))
        return moment.replace(tzinfo=_zone(zone) if zone else UTC).astimezone(UTC)
    except (ValueError, ArithmeticError) as error:
        raise UnclearSubmission(
            f"{FILE_NAME} holds {text[:_MAX_LENGTH]!r}, which is not a clear time: {error}. Write it like {_EXAMPLE}."
        ) from None


def _local_time(text: str) -> datetime:
    if _AS_NBGRADER_WRITES.fullmatch(text):  # every student's is read on every run, and dateutil is slow
        return datetime.fromisoformat(text)
    from dateutil import parser

    def refuse_zone(name: str | None, offset: int | None) -> None:
        if name or offset is not None:
            raise ValueError("its time zone is out of place")

    moment: datetime = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=refuse_zone)
    year_first = re.match(r"\d{4}\D\d\d?\D\d", text)
    if not year_first and moment != parser.parse(text, default=datetime(2001, 3, 3), dayfirst=True):
        raise ValueError("its day, month and year can be read in several ways")
    return moment


def _zone(match: re.Match[str]) -> tzinfo:
    if match["sign"]:
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return timezone(offset if match["sign"] == "+" else -offset)
    name = match["name"]
    if name in time.tzname:
        return timezone(-timedelta(seconds=time.timezone if name == time.tzname[0] else time.altzone))
    if name.upper() in _HOURS_EAST:
        return timezone(timedelta(hours=_HOURS_EAST[name.upper()]))
    try:
        return ZoneInfo(name)
    except (KeyError, OSError):
        raise ValueError(f"{name} does not name one zone (set TZ to yours, such as TZ=America/Chicago)") from None
