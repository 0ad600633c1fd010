"""What the server remembers of each signed-in person from one request to the next. None of it outlives the server."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from flask import Response
from flask.typing import ResponseReturnValue

from autograder.gradebook.grades.summaries import ScoreChange
from autograder.web.store.links import Visitor

REMEMBER_SECONDS = 30 * 60


@dataclass(frozen=True)
class SentForm:
    page: str  # the address of the page that held it
    action: str
    values: dict[str, list[str]]


@dataclass
class News:
    """What the next page shows of the last form."""

    messages: list[tuple[str, str]] = field(default_factory=list)  # each is "good", "warn" or "bad", and its text
    undo: int | None = None  # the change that it made, to offer to take back
    refused: SentForm | None = None  # to fill in again
    saved: str = ""  # the action of the form whose draft the browser can now drop


@dataclass(frozen=True)
class FormOutcome:
    """How a form was answered, so that the same form sent again gets the same answer."""

    fingerprint: bytes
    response: Response
    news: News


@dataclass(frozen=True)
class Confirmation:
    """An action that waits for a yes."""

    id: str
    form: SentForm  # the one that asked for the action
    heading: str
    notes: Sequence[str]
    moves: Sequence[ScoreChange]
    choices: Mapping[str, Callable[[], ResponseReturnValue]]  # by the button's label


@dataclass
class Visit:
    lock: threading.Lock = field(default_factory=threading.Lock)  # one person's forms are handled one at a time
    news: News = field(default_factory=News)
    last: FormOutcome | None = None
    confirmation: Confirmation | None = None
    # Only links' hashes are stored, so the newest are kept here for whoever made them.
    issued_link: tuple[str, str] | None = None  # whose it is, and the link
    issued_file: bytes | None = None
    canvas_tokens: dict[str, str] = field(default_factory=dict, repr=False)  # by the course's address


class Visits:
    def __init__(self) -> None:
        self._visits: dict[Visitor, tuple[Visit, float]] = {}
        self._lock = threading.Lock()

    def of(self, visitor: Visitor) -> Visit:
        with self._lock:
            visit = self._visits[visitor][0] if visitor in self._visits else Visit()
            self._visits[visitor] = visit, time.monotonic()
            return visit

    def forget(self, visitor: Visitor) -> None:
        with self._lock:
            self._visits.pop(visitor, None)

    def forget_idle(self) -> None:
        with self._lock:
            since = time.monotonic() - REMEMBER_SECONDS
            self._visits = {visitor: entry for visitor, entry in self._visits.items() if entry[1] > since}
