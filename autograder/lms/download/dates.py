"""Times as Moodle and Brightspace spell them out, in the downloader's language."""

from __future__ import annotations

import re
from datetime import datetime
from functools import cache

from autograder.lms.tables.reading import squash

_LANGUAGES = ("en", "en_GB", "de", "de_AT", "fr", "es", "pt", "it", "nl")
_TIME = re.compile(
    r"(?P<date>.*?)(?P<year>\d{4})(?:-(?P<month>\d\d)-(?P<day>\d\d))?\D+"
    r"(?P<hour>\d\d?)[:.h_ ]?(?P<minute>\d\d)(?::(?P<second>\d\d))?\s*(?:(?P<half>[ap])\.?\s?m\.?)?",
    re.IGNORECASE,
)


def local_time(text: str) -> datetime | None:
    """The time without a zone. None where the text could mean more than one time, as 5/10/2026 does."""
    if len(text) > 80 or not (found := _TIME.fullmatch(text)):
        return None
    days = re.findall(r"\d+", found["date"]) + [found["day"]] * bool(found["day"])
    words = [squash(word) for word in re.findall(r"[^\W\d]+", found["date"])]
    months = [_months()[word] for word in words if word in _months()] + [found["month"]] * bool(found["month"])
    if len(days) != 1 or not months:
        return None
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    try:  # the last month named: "mar." before it is a Tuesday
        date = datetime(int(found["year"]), int(months[-1]), int(days[0]))
        return date.replace(hour=hour, minute=int(found["minute"]), second=int(found["second"] or 0))
    except ValueError:
        return None


@cache
def _months() -> dict[str, int]:
    from babel.dates import get_month_names

    names = (get_month_names(width, locale=language) for language in _LANGUAGES for width in ("wide", "abbreviated"))
    return {squash(name): number for year in names for number, name in year.items()}
