"""Holds, grouped by cause, and the ways to settle them.

A whole group can be settled by letting its zeros stand. Points and files are for one student at a time, because a cheat
can cause a hold on purpose.
"""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath

from msgspec import Struct

from autograder.course.model import Assignment, Files
from autograder.errors import AutograderError, UnclearSubmission, WrongCall
from autograder.gradebook.book import Gradebook
from autograder.gradebook.grades.final import RIVAL_ATTEMPTS, settled
from autograder.gradebook.model import REVIEW, Attempt, Change, ChangeKind, Grade, HandIn, Hold, Standing
from autograder.gradebook.numbers import Number, parse_points
from autograder.gradebook.plans import Action
from autograder.gradebook.store.journal import PlanKind
from autograder.intake import keep_only, read_work
from autograder.intake.model import Submission
from autograder.results import UNGRADED, Result, Status, format_points

PASSES_BESIDE = "the check fails sealed, but passes beside the student's code"
FAILS_BESIDE = "the check passes sealed, but fails beside the student's code"
OVERTAKEN = "the work changed after an override, which counts here but goes to no LMS until it is kept or withdrawn"
_GRADER_ERROR = "the grader failed, through no fault of the student's"
_UNGRADED = "not yet graded with the current tests"


class HeldCheck(Struct, frozen=True):
    question: str
    check: str
    message: str  # it can hold hidden values, so it is for the instructor alone
    beside: Status | None  # in the cross-check, if there was one. The student's code can forge this.


class HeldWork(Struct, frozen=True):
    """One student's, or one team's, part of a group."""

    student: str
    team: str
    attempt: Attempt
    holds: tuple[Hold, ...]
    checks: list[HeldCheck]  # empty where the whole submission is held
    code: dict[str, str]  # their answer to each question concerned
    files: list[str]  # that they handed in, where the whole submission is held
    detail: str  # of a grader error, or of overrides that were given for other work


class HoldGroup(Struct, frozen=True):
    id: str  # short, and the same for as long as the cause is
    cause: str
    members: list[HeldWork]
    can_stand: bool  # False where a zero would be the grader's fault, or there is no score to let stand
    is_difference: bool  # found by the cross-check; the sealed score counts meanwhile
    way_on: str  # where the score cannot stand
    is_in_the_tests: bool = False  # the cause is the same for any answer, so the students' code says nothing about it

    @property
    def students(self) -> list[str]:
        return [member.student for member in self.members]


def hold_groups(book: Gradebook, name: str, grades: Mapping[str, Grade] | None = None) -> list[HoldGroup]:
    """All that waits for a decision, the commonest cause first."""
    members: dict[str, list[HeldWork]] = defaultdict(list)
    with book.database.read():
        grades = book.grades(name) if grades is None else grades
        undecided = [grade for grade in grades.values() if grade.status is not Standing.EXCUSED and not grade.override]
        # A team has one attempt, and so one entry.
        counted = {grade.attempt.id: (grade, grade.attempt) for grade in reversed(undecided) if grade.attempt}
        besides = book.runs.cross_checks({attempt.result for _, attempt in counted.values() if attempt.result})
        records = book.records(name, [grade.student for grade, _ in counted.values()])
        for grade, attempt in sorted(counted.values(), key=lambda pair: pair[0].student):
            beside = {} if grade.stale else besides.get(attempt.result or 0, {})
            if not (beside or grade.status in (Standing.HELD, Standing.GRADER_ERROR)):
                continue
            result = book.runs.result(attempt.result) if attempt.result else Result([])
            decided = settled(attempt, records[grade.student])
            differing = [hold for hold in _differences(grade, result, beside) if hold not in decided]
            by_cause = defaultdict(list)
            for hold in (*_holds(grade), *differing):
                by_cause[hold.cause].append(hold)
            for cause, holds in by_cause.items():
                work = _held_work(book, grade, attempt, result, beside, holds)
                is_unreadable = work.files and cause not in (_GRADER_ERROR, _UNGRADED, RIVAL_ATTEMPTS)
                members[_without_particulars(cause, work.files) if is_unreadable else cause].append(work)
        if overtaken := list(filter(None, map(_overtaken, grades.values()))):
            members[OVERTAKEN] = overtaken
    ways = dict.fromkeys((_GRADER_ERROR, _UNGRADED), f"Run `autograder grade {name}`.")
    ways[RIVAL_ATTEMPTS] = f"Choose with `autograder override {name} STUDENT --attempt N`; `history` numbers them."
    held_for_all = book.scheme(name).held_for_all
    groups = [_group(cause, theirs, ways.get(cause, ""), held_for_all) for cause, theirs in members.items()]
    return sorted(groups, key=lambda group: (-len(group.members), group.cause))


def verdicts_that_differ(book: Gradebook, name: str, grades: Mapping[str, Grade]) -> list[HoldGroup]:
    return [group for group in hold_groups(book, name, grades) if group.is_difference]


def letting_stand(
    name: str, group: str | None = None, student: str | None = None, *, who: str = "", why: str
) -> Action[list[str]]:
    """The action that counts held checks as failed: those of a group, of a student, or of a student in a group.

    An override that newer work has overtaken is kept. A later regrade that gives a check a verdict overtakes it.
    Its outcome is the students concerned.
    """
    if group is None and student is None:
        raise WrongCall("Say whose score is to stand: name a group, or a student.")

    def perform(book: Gradebook) -> list[str]:
        groups = hold_groups(book, name, book.grades(name, [student]) if student else None)
        groups = [find_group(groups, name, group)] if group else groups
        if not groups:
            raise AutograderError(f"Nothing of {student}'s is held in {name}.")
        if refused := next((each for each in groups if not each.can_stand), None):
            raise AutograderError(f"There is no score to let stand: {refused.cause}.", refused.way_on, browser="")
        students = sorted({member.student for each in groups for member in each.members})
        with book.edit(name, students, who=who, why=why) as edit:
            for each in groups:
                for member in each.members:
                    if each.cause == OVERTAKEN:
                        edit.confirm(member.student)
                    else:
                        edit.settle(member.student, member.holds)
        return students

    return Action(PlanKind.REVIEW, name, f"let the score stand for {student or f'group {group}'}", perform, who, why)


def giving_points(
    name: str, student: str, points: Number, question: str = "", *, who: str = "", why: str
) -> Action[list[str]]:
    """The action that gives one student points for a held question, as an override that lapses with that work.

    `question` may be left out if only one is held. Where the whole submission is held, they are the final points.
    """

    def perform(book: Gradebook) -> list[str]:
        groups = hold_groups(book, name, book.grades(name, [student]))
        held = sorted({hold.question for group in groups for member in group.members for hold in member.holds})
        if not held:
            raise AutograderError(
                f"Nothing of {student}'s is held in {name}.",
                "Change their points with `autograder override`.",
                browser="Change their points under “Override”.",
            )
        if not question and "" not in held and len(held) > 1:
            raise WrongCall(f"Say which question the points are for: {' or '.join(held)}.")
        team = book.teams(name).get(student)
        students = list(team.members) if team else [student]
        with book.edit(name, students, who=who, why=why) as edit:
            for member in students:
                edit.override(member, parse_points(points), question or held[0], this_work_only=True)
        return students

    return Action(PlanKind.REVIEW, name, f"gave {student} points", perform, who, why)


def picking_file(assignment: Assignment, student: str, path: str, *, who: str = "", why: str) -> Action[list[str]]:
    """The action that says which of a student's files is the one to grade. Grade the student afterwards."""
    return _mending(assignment, student, path, lambda files: keep_only(assignment, files, path), who, why)


def replacing_files(assignment: Assignment, student: str, new: Files, *, who: str = "", why: str) -> Action[list[str]]:
    """The action that takes files which a student sent by hand. Grade the student afterwards."""
    return _mending(assignment, student, ", ".join(new), lambda files: _joined(assignment, files, new), who, why)


def find_group(groups: list[HoldGroup], name: str, text: str) -> HoldGroup:
    for group in groups:
        if group.id == text.strip().lower():
            return group
    raise AutograderError(
        f"{name} has no group {text!r} of holds. It may have been settled.",
        f"`autograder review {name}` lists the groups.",
        browser="",
    )


def _group(cause: str, members: list[HeldWork], way_on: str, held_for_all: set[str]) -> HoldGroup:
    """Where every member has the very same wording, the group has that."""
    wordings = {member.holds[0].cause for member in members}
    return HoldGroup(
        id=hashlib.sha256(cause.encode(errors="replace")).hexdigest()[:6],
        cause=wordings.pop() if len(wordings) == 1 else cause,
        members=members,
        can_stand=not way_on,
        is_difference=cause in (PASSES_BESIDE, FAILS_BESIDE),
        way_on=way_on,
        is_in_the_tests=all(hold.check in held_for_all for member in members for hold in member.holds),
    )


def _without_particulars(problem: str, files: list[str]) -> str:
    """Why a submission cannot be read, less its own file names and any aside, so that like cases form one group."""
    names = sorted({name for path in files for name in (path, PurePosixPath(path).name)}, key=len, reverse=True)
    name = rf"(?<![\w.])(?:{'|'.join(map(re.escape, names))})(?!\w)"
    problem = re.sub(rf"{name}(?:(?:, | and ){name})+", "FILES", problem)
    return re.sub(r" \([^()]*\)", "", re.sub(name, "FILE", problem))


def _holds(grade: Grade) -> tuple[Hold, ...]:
    if grade.status is Standing.GRADER_ERROR:
        return (Hold("", "", _GRADER_ERROR),)
    return grade.holds or ((Hold("", "", _UNGRADED),) if grade.status is Standing.HELD else ())


def _differences(grade: Grade, result: Result, beside: Mapping[str, Status]) -> Iterator[Hold]:
    """A check that passed with a stand-in for an earlier slip is meant to differ, so it is left out."""
    overridden = {question.name for question in grade.questions if question.override}
    for question in result.questions:
        for check in () if question.name in overridden else question.checks:
            other = beside.get(check.id)
            if other is None or check.stand_ins or UNGRADED & {check.status, other}:
                continue
            if (check.status is Status.PASSED) != (other is Status.PASSED):
                yield Hold(question.name, check.id, PASSES_BESIDE if other is Status.PASSED else FAILS_BESIDE)


def _overtaken(grade: Grade) -> HeldWork | None:
    """The overrides of one student that were given for other work, each beside what the present work gets."""
    if not (grade.unconfirmed and grade.attempt):
        return None
    lines = (f"{change.who} {_overridden(change, grade)} (reason: {change.why})" for change in grade.unconfirmed)
    holds = tuple(Hold(change.question, "", OVERTAKEN) for change in grade.unconfirmed)
    team = grade.team.name if grade.team else ""
    return HeldWork(grade.student, team, grade.attempt, holds, [], {}, [], "\n".join(lines))


def _overridden(change: Change, grade: Grade) -> str:
    if change.kind is ChangeKind.CHOICE:
        return "chose an earlier attempt"
    if change.kind is ChangeKind.PENALTY:
        return f"set the late penalty of an earlier attempt to {format_points(change.value)}"
    tested = {question.name: question.machine_points for question in grade.questions} | {"": grade.raw_points}
    given, now = format_points(change.value.points), format_points(tested[change.question]) or "no points yet"
    return f"set {change.question or 'the total'} to {given}, where the present work gets {now}"


def _held_work(
    book: Gradebook, grade: Grade, attempt: Attempt, result: Result, beside: Mapping[str, Status], holds: list[Hold]
) -> HeldWork:
    messages = {check.id: check.message for question in result.questions for check in question.checks}
    checks = [HeldCheck(h.question, h.check, messages[h.check], beside.get(h.check)) for h in holds if h.check]
    concerned = {check.question for check in checks}
    code = {question.name: question.answer for question in result.questions if question.name in concerned}
    files = [] if checks else sorted(book.attempts.submission(attempt.digest).files)
    detail = grade.problem if holds[0].cause == _GRADER_ERROR else ""
    return HeldWork(
        grade.student, grade.team.name if grade.team else "", attempt, tuple(holds), checks, code, files, detail
    )


def _joined(assignment: Assignment, old: Files, new: Files) -> Files:
    """The new files with those of the old that they do not replace. An archive replaces everything."""
    if any(path.lower().endswith((".zip", ".gz", ".tar")) for path in new):
        return new
    places = {PurePosixPath(path).name.casefold(): path for path in old}
    new = {places.get(path.casefold(), path): content for path, content in new.items()}
    files = old | new
    try:
        for path in new:
            files = keep_only(assignment, files, path) if path.endswith((".ipynb", ".py")) else files
        read_work(assignment, files)
    except AutograderError:
        return new
    return files


def _mending(
    assignment: Assignment, student: str, names: str, mend: Callable[[Files], Files], who: str, why: str
) -> Action[list[str]]:
    """The action that stores mended files in the place, and with the time, of the attempt that counts.

    That attempt stays in the history.
    """
    name = assignment.name

    def perform(book: Gradebook) -> list[str]:
        held = book.grade(name, student).attempt
        files = mend(book.attempts.submission(held.digest).files if held else {})
        try:
            read_work(assignment, files)
        except UnclearSubmission as error:
            raise AutograderError(f"That cannot be graded either, so nothing was changed: {error}") from None
        hand_in = HandIn(Submission(student, files), source=REVIEW)
        if held:
            hand_in = HandIn(Submission(held.student, files, held.submitted_at), held.late, held.group, REVIEW)
        attempt = book.attempts.add(name, hand_in, replaces=held.id if held else None)
        book.changes.add(name, [(student, ChangeKind.REPLACEMENT, "", names)], who=who, why=why)
        with book.edit(name, [student], who=who, why=why) as edit:
            if held and edit.value(student, ChangeKind.CHOICE) == held.id:
                edit.record(student, ChangeKind.CHOICE, "", attempt.id)
        return [student]

    return Action(PlanKind.REVIEW, name, f"took {names} as the work of {student}", perform, who, why)
