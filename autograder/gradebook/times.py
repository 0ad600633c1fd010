"""Times and durations as instructors type and read them."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from autograder.errors import AutograderError, WrongCall

_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = r"(\d{1,6}(?:\.\d+)?)\s*(w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*"


def now() -> datetime:
    return datetime.now(UTC)


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise WrongCall(f"{name!r} is not a time zone. Use a name such as America/New_York or UTC.") from None


def parse_time(value: str | date, zone: str) -> datetime:
    """A time without an offset is read in `zone`. A date alone means the end of that day."""
    moment = value if isinstance(value, datetime) else _parse_iso(str(value).strip())
    if not 1970 < moment.year < 3000:
        raise WrongCall(f"The year in {value} looks mistyped.")
    if moment.tzinfo is None:
        if not zone:
            raise AutograderError(
                f"{value} has no time zone.",
                "Add an offset such as -04:00, or set the assignment's zone with "
                "`autograder deadline NAME --timezone America/New_York`.",
                browser="Set the assignment's time zone under “Deadline”.",
            )
        moment = moment.replace(tzinfo=parse_zone(zone))
        if moment.utcoffset() != moment.replace(fold=1 - moment.fold).utcoffset():
            raise WrongCall(f"The clocks change at {value} in {zone}. Add an offset, such as {moment:%z}.")
    return moment.astimezone(UTC)


def _parse_iso(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise WrongCall(f"{text!r} is not a time. Write it as 2026-10-05 23:59, with the year first.") from None
    return datetime.combine(moment, time(23, 59, 59)) if len(text) <= len("2026-10-05") else moment


def parse_duration(value: str | timedelta) -> timedelta:
    if isinstance(value, timedelta):
        duration = value
    elif re.fullmatch(f"0|({_AMOUNT}){{1,5}}", text := str(value).strip().lower()):
        duration = timedelta(seconds=sum(float(size) * _UNITS[unit[0]] for size, unit in re.findall(_AMOUNT, text)))
    else:
        raise WrongCall(f"{value!r} is not a length of time. Write it as 15m, 36h, 2d or 1d12h.")
    if not timedelta() <= duration <= timedelta(days=3650):
        raise WrongCall(f"{value} is not between nothing and ten years.")
    return duration


def parse_days(value: int | str) -> int:
    if not re.fullmatch(r"[0-9]{1,3}", str(value).strip()) or int(value) > 365:
        raise WrongCall(f"{value!r} is not a number of days. Give a whole number from 0 to 365.")
    return int(value)


def format_time(moment: datetime, zone: str = "") -> str:
    """The time in `zone`, or in this machine's zone if that is empty."""
    return f"{moment.astimezone(parse_zone(zone) if zone else None):%Y-%m-%d %H:%M:%S %Z}"


def format_duration(duration: timedelta) -> str:
    seconds, parts = int(duration.total_seconds()), []
    for unit in "dhms":
        size, seconds = divmod(seconds, _UNITS[unit])
        if size:
            parts.append(f"{size}{unit}")
    return " ".join(parts) or "0s"
