"""Points as callers give them."""

from fractions import Fraction

from autograder.errors import WrongCall
from autograder.results import exact

Number = float | str | Fraction


def parse_points(value: Number | None) -> Fraction | None:
    try:
        return None if value is None else exact(value)
    except (ValueError, ZeroDivisionError):
        raise WrongCall(f"{value!r} is not a number. Write it like 7 or 7.5.") from None
