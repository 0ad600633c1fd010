"""Finding the student's courses: by a personal link, or on JupyterHub by the token of their own server."""

from __future__ import annotations

import getpass
import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import click

from autograder.errors import AutograderError
from autograder.student.client import Server, SignInFailed
from autograder.student.replies import Offer

LINK_VARIABLE = "AUTOGRADER_LINK"
ADDRESS_VARIABLE = "AUTOGRADER_URL"  # on JupyterHub: the address of each course, with spaces between
COURSE_FILE = ".autograder-course"  # in a folder that `fetch` made, it names the course


@dataclass
class OwnCourses:
    offers: dict[Server, Offer] = field(default_factory=dict)
    unreachable: list[AutograderError] = field(default_factory=list)  # the student may be in these courses too

    def from_which(self, fetched: Path) -> OwnCourses | None:
        """Only the course from which this folder was fetched, if that is among them."""
        offers = {server: offer for server, offer in self.offers.items() if offer.course == course_of(fetched)}
        return OwnCourses(offers) if offers else None


def sign_in(link: str, folder: Path) -> OwnCourses:
    """At least one course. Links are remembered by folder, so that work never goes to another course's server."""
    if link := link or os.environ.get(LINK_VARIABLE, ""):
        return _by_link(link)
    store = Path(click.get_app_dir("autograder"), "links.json")
    known: dict[str, str] = json.loads(store.read_bytes()) if store.exists() else {}
    fetched = fetched_folder(folder)
    with suppress(SignInFailed):
        return _by_link(known.get(str(folder), ""))
    if fetched and str(fetched.parent) in known:
        with suppress(SignInFailed):
            if found := _by_link(known[str(fetched.parent)]).from_which(fetched):
                return found
    if (addresses := os.environ.get(ADDRESS_VARIABLE)) and (token := os.environ.get("JUPYTERHUB_API_TOKEN")):
        return _on_the_hub([Server(address, token) for address in addresses.split()], fetched)
    try:
        link = getpass.getpass("Paste your personal link (it is not shown): ")
    except EOFError:
        raise SignInFailed(f"Your personal link is needed. Paste it when asked, or set {LINK_VARIABLE}.") from None
    courses = _by_link(link)
    store.parent.mkdir(parents=True, exist_ok=True)
    store.touch(0o600)
    store.write_text(json.dumps(known | {str(folder): link}, indent=1))
    return courses


def fetched_folder(folder: Path) -> Path | None:
    """The assignment's folder that `fetch` made, if `folder` is one or is inside one."""
    return next((each for each in (folder, *folder.parents) if os.path.isfile(each / COURSE_FILE)), None)


def course_of(folder: Path) -> str:
    """The `Offer.course` from which this folder was fetched. Empty if it was not."""
    file = folder / COURSE_FILE
    return file.read_text(errors="replace").strip() if file.is_file() else ""


def _by_link(link: str) -> OwnCourses:
    server = Server.from_link(link)
    return OwnCourses({server: server.offer()})


def _on_the_hub(servers: list[Server], fetched: Path | None) -> OwnCourses:
    """One Hub may serve several courses, of which the student is in some. A fetched folder belongs to only one."""
    courses, refusals = OwnCourses(), []
    for server in servers:
        try:
            courses.offers[server] = server.offer()
        except SignInFailed as refusal:
            refusals.append(refusal)
        except AutograderError as error:
            courses.unreachable.append(error)
    found = courses.from_which(fetched) if fetched else courses
    if found and found.offers:
        return found
    if faults := courses.unreachable + refusals:
        raise AutograderError("\n".join(map(str, faults)))
    raise AutograderError(
        f"{fetched} was fetched from a course that is no longer on this Hub. "
        "Run `autograder fetch` in another folder, and copy your work there."
    )
