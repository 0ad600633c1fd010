"""The one reader of typed numbers, for the command line, the web app, spreadsheets and Python callers."""

from __future__ import annotations

import re
import unicodedata
from fractions import Fraction

from autograder.errors import WrongCall

Number = float | str | Fraction


def parse_number(text: str, *, thousands: str = "") -> Fraction:
    """Read a number with either decimal mark, except where the mark could as well be the `thousands` one.

    The `ValueError` holds a clause that can follow the text in a message.
    """
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip()
    if not re.fullmatch(r"[+-]?(\d{1,15}([.,]\d{0,30})?|[.,]\d{1,30})([eE][+-]?\d{1,2})?", text):
        raise ValueError("which is not a number. Write it like 7 or 7.5.")
    if thousands and re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}[{thousands}]\d{{3}}", text):
        raise ValueError(f"which could be a decimal or thousands. Write {text}0 or {text.replace(thousands, '')}.")
    return Fraction(text.replace(",", "."))


def parse_points(value: Number | None) -> Fraction | None:
    """Points exactly as they were typed, so that 0.1 is one tenth. None stays None."""
    if value is None or isinstance(value, Fraction):
        return value
    try:
        return Fraction(value) if re.fullmatch(r"\d{1,9}/[1-9]\d{0,8}", str(value)) else parse_number(str(value))
    except ValueError:
        raise WrongCall(f"{str(value)[:40]!r} is not a number. Write it like 7 or 7.5.") from None
