"""The gradebook's link to a course in Canvas."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook, require_course
from autograder.gradebook.plans import Action, Confirm, carry_out
from autograder.gradebook.store.journal import PlanKind
from autograder.gradebook.store.location import gradebook_path
from autograder.lms.canvas import destination
from autograder.lms.canvas_api.client import CanvasClient
from autograder.lms.export.columns import choose_column
from autograder.lms.kept import Kept
from autograder.lms.model import Column, Person
from autograder.lms.roster.importing import Roster, enrol, review
from autograder.results import exact

_URL = "lms/canvas/url"
_ASSIGNMENTS = "lms/canvas/assignments/"


class CourseLink:
    """An open gradebook and the Canvas course that goes with it."""

    def __init__(self, book: Gradebook, client: CanvasClient) -> None:
        self.book, self.client = book, client

    def people(self) -> list[Person]:
        """What Canvas tells of a student beside their number depends on the token's rights."""
        fields = {"username": "login_id", "student_id": "sis_user_id", "email": "email", "canvas": "id"}
        people = {}
        for user in self.client.students():
            keys = {kind: str(value) for kind, field in fields.items() if (value := getattr(user, field, None))}
            people[user.id] = Person.named(user.sortable_name, keys)
        if not people:
            raise AutograderError(f"{self.client.url} has no students, or none that the token's owner may see.")
        return list(people.values())

    def refresh_roster(
        self, *, add: bool = False, replace: bool = False, dry_run: bool = False, confirm: Confirm | None = None
    ) -> Roster:
        """Store Canvas's list of students. The arguments are as for `roster`."""
        people, url, is_whole = self.people(), self.client.url, self.client.sees_whole_class()

        def perform(book: Gradebook) -> Roster:
            outcome = Roster(source="Canvas course")
            if not is_whole:
                outcome.notes.append("The token's owner sees only their own sections, so nobody is taken to have left.")
            enrol(book, people, url, outcome, add=add or not is_whole, replace=replace)
            book.documents.put(_URL, url.encode())
            return review(book, outcome)

        action = Action(PlanKind.CLASS_LIST, "", "read the class from Canvas", perform)
        plan = carry_out(self.book, action, dry_run=dry_run, confirm=confirm)
        plan.outcome.plan = plan
        return plan.outcome

    def due_dates(
        self, name: str, assignment: Any, column: Column, submissions: Mapping[str, Any]
    ) -> dict[str, datetime | None]:
        """Each student's own due date in Canvas. Work that a teacher there has called not late is due when it came."""
        aliases, waived = self.book.students.aliases(), Kept(self.book).sent(destination(column), name).waived
        dates = {}
        for user, submission in submissions.items():
            due, status = getattr(submission, "cached_due_date", None), getattr(submission, "late_policy_status", None)
            is_exempt = not due and getattr(assignment, "due_at", None)
            is_forgiven = status == "extended" or (status == "none" and user not in waived)
            moments = [due, submission.submitted_at if is_exempt or is_forgiven else None]
            if student := aliases.get(("canvas", user)):
                dates[student] = max(map(datetime.fromisoformat, filter(None, moments)), default=None)
        return dates

    def assignment(self, name: str, title: str, asked: str) -> tuple[Any, Column]:
        """Canvas's assignment for ours: the one asked for, else the one used last time, else the one of that name."""
        found = {}
        for each in self.client.assignments():
            maximum = None if each.points_possible is None else exact(each.points_possible)
            found[Column(f"{each.name} ({each.id})", each.name, maximum)] = each
        asked = asked or (self.book.documents.get(_ASSIGNMENTS + name) or b"").decode()
        column = choose_column(list(found), [name, title], asked, self.client.url, "--assignment")
        return found[column], column

    def remember(self, name: str, assignment: Any) -> None:
        self.book.documents.put(_URL, self.client.url.encode())
        self.book.documents.put(_ASSIGNMENTS + name, str(assignment.id).encode())


def remembered_url(book: Gradebook) -> str:
    """The address of the Canvas course that was used last time, if any."""
    return (book.documents.get(_URL) or b"").decode()


@contextmanager
def connect(course: str | Path, url: str, token: str, *, create: bool) -> Iterator[CourseLink]:
    """Open the gradebook and Canvas. Without `url`, the address that was used last time."""
    require_course(course)
    if not url and gradebook_path(course).exists():
        with Gradebook(course) as book:
            url = remembered_url(book)
    if not url:
        raise AutograderError("Give the course's address once, with --url https://canvas.example.edu/courses/123.")
    with closing(CanvasClient(url, token)) as client, Gradebook(course, create=create) as book:
        yield CourseLink(book, client)


def canvas_roster(
    *,
    url: str = "",
    token: str = "",
    add: bool = False,
    replace: bool = False,
    dry_run: bool = False,
    confirm: Confirm | None = None,
    course: str | Path = ".",
) -> Roster:
    """Read the class from Canvas. The address is remembered; the token, by default CANVAS_TOKEN, never is."""
    with connect(course, url, token, create=True) as link:
        return link.refresh_roster(add=add, replace=replace, dry_run=dry_run, confirm=confirm)
