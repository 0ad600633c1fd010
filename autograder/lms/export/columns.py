"""Which of an LMS's columns takes an assignment's grades, and what those grades must be out of."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction

from autograder.errors import AutograderError
from autograder.lms.model import Column
from autograder.results import format_points


def choose_column(columns: Sequence[Column], titles: Sequence[str], asked: str, where: str, option: str) -> Column:
    """`asked` is a column's header, title or number. Without it, one of the assignment's `titles` must fit."""
    wanted = {_words(title) for title in ([asked] if asked else titles)} - {()}
    tiers = (
        [c for c in columns if asked and (asked == c.header or re.search(rf"[(|]{re.escape(asked)}\)?$", c.header))],
        [c for c in columns if _words(c.title) in wanted],
        # "Lab 2 (loops)" and "Lab 2: Loops" are lab2, but "Lab 2 quiz" is not.
        [c for c in columns if _words(re.split(r"[(:]| [-–—] ", c.title)[0]) in wanted],
    )
    fitting = next(filter(None, tiers), [])
    if len(fitting) == 1:
        return fitting[0]
    if not columns:
        raise AutograderError(f"{where} has no assignment. Create it in the LMS, and take a new export if you use one.")
    cause = "more than one assignment" if fitting else "no assignment"
    choices = "; ".join(column.header for column in fitting or columns) + ". If it is new, create it in the LMS first."
    raise AutograderError(
        f"{where} has {cause} called {asked or titles[0]!r}.",
        f"Name one with {option}: {choices}",
        browser=f"Name one under “LMS column”: {choices}",
    )


def scale_factor(own: Fraction, column: Column, scale: bool | None, out_of: Fraction | None) -> Fraction:
    """What to multiply points by, for an assignment that is out of `own`.

    `scale` is None until the instructor has chosen. That is enough only if the column is known to be out of `own` too.
    """
    ours = format_points(own)
    target = column.maximum if out_of is None else out_of
    if scale is False or target == own:
        return Fraction(1)
    if target is None:
        raise AutograderError(
            f"The points are out of {ours}, and the LMS does not say what {column.title} is out of.",
            "Give that number with --out-of, or send the points as they are with --no-scale.",
            browser="Enter that number under “Convert points to”, or choose to send the points as they are.",
        )
    if scale is None and out_of is None:
        raise AutograderError(
            f"The points are out of {ours}, but {column.title} is out of {format_points(target)}.",
            "Convert them with --scale, or send them as they are with --no-scale.",
            browser="Choose whether to convert the points or to send them as they are.",
        )
    if target <= 0 or own <= 0:
        raise AutograderError(f"Points out of {ours} cannot be converted to points out of {format_points(target)}.")
    return target / own


def _words(title: str) -> tuple[str, ...]:
    """So that lab_02 is Lab 2, and Lab 1.2 is not Lab 12."""
    parts = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[^\W\d_])[\W_]+(?=[^\W\d_])", "", title.casefold()))
    return tuple(part.lstrip("0") or "0" for part in parts)
