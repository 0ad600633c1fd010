"""Times as Moodle and Brightspace spell them out, in the downloader's language."""

from __future__ import annotations

import re
from datetime import datetime

from autograder.lms.tables.reading import squash

# English, German, French, Spanish, Portuguese, Italian and Dutch
_MONTHS = (
    "january jan januar janner janvier janv enero ene janeiro gennaio januari",
    "february feb februar fevrier fevr febrero fevereiro fev febbraio februari",
    "march mar marz mars marzo marco maart mrt",
    "april apr avril avr abril abr aprile",
    "may mai mayo maio maggio mei",
    "june jun juni juin junio junho giugno",
    "july jul juli juillet juil julio julho luglio",
    "august aug aout agosto ago augustus",
    "september sep sept septembre septiembre setembro settembre",
    "october oct oktober okt octobre octubre outubro ottobre",
    "november nov novembre noviembre novembro",
    "december dec dezember dez decembre diciembre dic dezembro dicembre",
)
_MONTH_OF = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_TIME = re.compile(
    r"(?P<date>.*?)(?P<year>\d{4})(?:-(?P<month>\d\d)-(?P<day>\d\d))?\D+"
    r"(?P<hour>\d\d?)[:.h_ ]?(?P<minute>\d\d)(?::(?P<second>\d\d))?\s*(?:(?P<half>[ap])\.?\s?m\.?)?",
    re.IGNORECASE,
)


def local_time(text: str) -> datetime | None:
    """None where the text could mean more than one time, as 5/10/2026 does."""
    if len(text) > 80 or not (found := _TIME.fullmatch(text)):
        return None
    days = re.findall(r"\d+", found["date"]) + [found["day"]] * bool(found["day"])
    words = [squash(word) for word in re.findall(r"[^\W\d]+", found["date"])]
    months = [_MONTH_OF[word] for word in words if word in _MONTH_OF] + [found["month"]] * bool(found["month"])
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
