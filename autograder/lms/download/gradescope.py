"""Gradescope's "Export Submissions": a folder for each submission, and a list of who handed it in when."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime

from autograder.errors import AutograderError
from autograder.intake.files.timestamps import parse_moment
from autograder.lms.model import Person

METADATA = "submission_metadata.yml"
SUBMISSION = re.compile(r"submission_\d+|\d+\.pdf")


def read_metadata(data: bytes, name: str) -> dict[str, tuple[list[Person], datetime | None]]:
    """The authors and the time of each submission, by the name of its folder."""
    import yaml

    try:
        document = yaml.load(data, yaml.CBaseLoader)  # builds only text, so ids keep their leading zeros
        return {folder: (_authors(about[":submitters"]), _time(about)) for folder, about in document.items()}
    except (yaml.YAMLError, AttributeError, KeyError, TypeError) as error:
        cause = " ".join(str(error).split())[:200] if isinstance(error, yaml.YAMLError) else "it names no submitters"
        raise AutograderError(
            f"{METADATA} in {name} cannot be read as Gradescope's list of submissions ({cause}).",
            "Export the submissions again.",
        ) from None


def _authors(submitters: list[dict[str, str]]) -> list[Person]:
    people = []
    for each in submitters:
        keys = {"email": each.get(":email", ""), "student_id": each.get(":sid", "")}
        if keys := {kind: value.strip() for kind, value in keys.items() if value.strip()}:
            people.append(Person.named(each.get(":name", "").strip(), keys))
    return people


def _time(about: dict[str, str]) -> datetime | None:
    with suppress(ValueError, ArithmeticError):
        return parse_moment(about.get(":created_at", ""))
    return None
