"""The class list, as the LMS has it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from autograder.errors import AutograderError
from autograder.gradebook.book import Gradebook
from autograder.gradebook.plans import Action
from autograder.gradebook.store.journal import PlanKind
from autograder.lms.lti.claims import CourseRole
from autograder.lms.lti.client import Member
from autograder.lms.lti.records import Platform
from autograder.lms.model import Person
from autograder.lms.roster.identities import Identities
from autograder.lms.roster.importing import Roster, are_unlike, enrol, review

LTI = "lti"  # the kind of alias that holds a student's account in the LMS
SOURCE = "the LMS's class list"


def learners(platform: Platform, members: Sequence[Member]) -> list[Person]:
    """The students, without any email or number that several of them share, since it identifies nobody."""
    people = []
    for member in members:
        if member.role is CourseRole.LEARNER:
            handles = {"username": member.username, "email": member.email, "student_id": member.student_id}
            keys = {kind: text for kind, value in handles.items() if (text := str(value or "").strip())}
            keys[LTI] = platform.account(member.user)
            if member.family_name:
                people.append(Person(member.given_name or "", member.family_name, keys))
            else:
                people.append(Person.named(member.name or "", keys))
    uses = Counter(value for person in people for value in {value.casefold() for value in person.keys.values()})
    for person in people:
        person.keys = {kind: value for kind, value in person.keys.items() if kind == LTI or uses[value.casefold()] == 1}
    return people


def following(people: Sequence[Person]) -> Action[Roster]:
    """Take over what is beyond doubt, without asking. The outcome's notes name what waits for `reading_whole`."""

    def perform(book: Gradebook) -> Roster:
        outcome, before = Roster(), Identities(book)
        sure, doubtful = _beyond_doubt(before, people)
        enrol(book, sure, SOURCE, outcome, add=True)
        if doubtful:
            names = ", ".join(person.name or person.new_id for person in doubtful)
            outcome.notes.append(f"Not clearly the students whom they resemble here, so you must confirm it: {names}.")
        _drop_leavers(book, people, outcome)
        return review(book, outcome)

    return Action(PlanKind.CLASS_LIST, "", f"followed {SOURCE}", perform, "the LMS")


def reading_whole(people: Sequence[Person], *, who: str) -> Action[Roster]:
    """Make the class that of the LMS, as a class list in a file would. The notes name every doubtful match."""
    if not people:
        raise AutograderError("The course in the LMS has no students.")

    def perform(book: Gradebook) -> Roster:
        outcome, before = Roster(source="LMS"), Identities(book)
        doubtful = {person.keys[LTI] for person in _beyond_doubt(before, people)[1]}
        for person, student in zip(people, enrol(book, people, SOURCE, outcome, replace=True), strict=True):
            if person.keys[LTI] in doubtful:
                theirs = " ".join(filter(None, (person.name, f"({person.new_id})")))
                outcome.notes.append(f"{theirs} in the LMS is taken to be {before.describe(student)}.")
        return review(book, outcome)

    return Action(PlanKind.CLASS_LIST, "", f"read {SOURCE}", perform, who)


def _beyond_doubt(identities: Identities, people: Sequence[Person]) -> tuple[list[Person], list[Person]]:
    """Part the people who are new, or known by an id, from those whom only a name or a clash of ids would place.

    A match lets somebody sign in as that student, and in many an LMS people can edit their own name and email.
    """
    sure, doubtful = list(people), list[Person]()
    while True:  # with somebody left out, a name can become unique
        matches = identities.match(sure)
        claims = Counter(student for found in matches for student in found)
        verdicts = [_is_clear(identities, *each, claims) for each in zip(sure, matches, strict=True)]
        if all(verdicts):
            return sure, doubtful
        doubtful += [person for person, is_clear in zip(sure, verdicts, strict=True) if not is_clear]
        sure = [person for person, is_clear in zip(sure, verdicts, strict=True) if is_clear]


def _is_clear(identities: Identities, person: Person, found: set[str], claims: Counter[str]) -> bool:
    if not found:
        return True
    student, *others = found
    if others or claims[student] > 1 or found != identities.by_keys(person):
        return False
    differing = identities.differing(student, person.keys)
    if identities.aliases.get((LTI, person.keys[LTI])) == student:
        return "student_id" not in differing or student in identities.named(person.name)
    return not (differing & {"student_id", LTI} or are_unlike(identities.students[student].name, person.name))


def _drop_leavers(book: Gradebook, people: Sequence[Person], outcome: Roster) -> None:
    """Those whom the LMS once listed, and no longer does, leave with their grades kept. Never most of the class."""
    identities = Identities(book)
    linked = {s for (kind, _), s in identities.aliases.items() if kind == LTI and identities.students[s].enrolled}
    leaving = sorted(linked - {identities.aliases.get((LTI, person.keys[LTI])) for person in people})
    if 2 * len(leaving) > len(linked):
        outcome.notes.append(f"The LMS lacks {len(leaving)} of {len(linked)} students. They stay until you confirm it.")
    else:
        book.students.put([replace(identities.students[student], enrolled=False) for student in leaving])
        outcome.left = leaving
