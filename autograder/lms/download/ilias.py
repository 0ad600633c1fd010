"""ILIAS's "Download All Submissions": `<title>/Submissions/[Team <n>/]<last>_<first>_<login>_<number>/<file>`."""

from __future__ import annotations

import re

from autograder.intake.files.limits import is_clutter
from autograder.intake.files.tree import Listing
from autograder.lms.model import Person
from autograder.lms.roster.identities import Identities

FOLDER_NAMES = ("Submissions", "Abgaben")
PEER_FEEDBACK = "Feedback_files"  # lies beside that folder where students review each other
_MEMBER = re.compile(r"([^_]*_[^_]*_.+)_\d+")
_TEAM = re.compile(r"Team[ _]\d+")
_LATE = re.compile(r"^(?:Late[ _]Submission|Versp(?:ae|ä|a)tet(?:e[ _]Abgabe)?)[ _]-[ _]", re.IGNORECASE)


def authors(listing: Listing, identities: Identities) -> dict[str, list[Person]]:
    """The authors of each folder that is named as ILIAS names them. It is empty for another kind of download."""
    found, is_certain = {}, listing.title in FOLDER_NAMES
    for name, inside in listing.children.items():
        if inside is None or identities.with_handle(name):
            continue
        is_team = bool(_TEAM.fullmatch(name))
        folders = (
            [each for each, below in inside.children.items() if below and not is_clutter(each)] if is_team else [name]
        )
        if people := [person for folder in folders if (person := _person(folder, identities))]:
            found[name] = people
            is_certain = is_certain or is_team or bool(identities.with_handle(people[0].keys["username"]))
    return found if is_certain else {}


def as_handed_in(path: str, folder: str) -> tuple[str, bool]:
    """For a path inside an author's or team's `folder`: the file's own name, and whether ILIAS marked it as late."""
    if _TEAM.fullmatch(folder):
        path = path.partition("/")[2] or path
    return _LATE.sub("", path), bool(_LATE.match(path))


def _person(folder: str, identities: Identities) -> Person | None:
    """Both names and logins can hold underscores, so the longest ending that is a known login decides."""
    if not (found := _MEMBER.fullmatch(folder)):
        return None
    parts = found[1].split("_")
    start = next((at for at in range(2, len(parts)) if identities.with_handle("_".join(parts[at:]))), 2)
    return Person(" ".join(parts[1:start]), parts[0], {"username": "_".join(parts[start:])})
