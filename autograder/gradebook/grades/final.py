"""The one place where a grade is computed from the records."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from autograder.gradebook.grades.records import StudentRecord
from autograder.gradebook.model import (
    Attempt,
    Change,
    ChangeKind,
    Grade,
    Hold,
    Item,
    Points,
    QuestionGrade,
    Settlement,
    Standing,
)
from autograder.gradebook.policy import Policy
from autograder.gradebook.store.changes import InForce, value_of
from autograder.grading.answer_digest import is_same_answer
from autograder.grading.fingerprint import tests_part
from autograder.results import Outline, Status, format_points

ZERO = Fraction()
RIVAL_ATTEMPTS = "members of a team handed in different work, and no time says which is the later"
_WITHOUT_POINTS = (Standing.GRADER_ERROR, Standing.HELD, Standing.MISSING, Standing.UNMARKED)  # the gravest first


def eligible(attempts: Sequence[Attempt], policy: Policy) -> tuple[list[Attempt], dict[int, str]]:
    """The attempts that can count, and why each other one cannot. The policy cannot refuse one without a time.

    An attempt with nothing to grade counts only if there is no other, and a repeat leaves the first time standing.
    """
    accepted: list[Attempt] = []
    refused, empty, used = {}, [], 0
    for attempt in attempts:
        if attempt.submitted_at and (reason := policy.refusal(attempt.submitted_at, used)):
            refused[attempt.id] = reason
        elif attempt.scores and attempt.scores.is_empty:
            refused[attempt.id] = "it has nothing to grade"
            empty.append(attempt)
        elif accepted and accepted[-1].digest == attempt.digest:
            refused[attempt.id] = "it has the same files as the one before"
        else:
            accepted.append(attempt)
            used += attempt.uses_the_limit
    if empty and not accepted:  # a PDF, which is held, goes before a blank notebook, which would be a zero
        accepted.append(max(reversed(empty), key=lambda attempt: bool(attempt.scores and attempt.scores.holds)))
        del refused[accepted[0].id]
    return accepted, refused


class Scheme:
    """What holds for the whole class in one assignment: its questions, policy and rubrics."""

    def __init__(
        self, assignment: str, outlines: Mapping[int, tuple[str, Outline]], current: int | None, decisions: InForce
    ) -> None:
        self.assignment = assignment
        tests, self.outline = outlines[current] if current else ("", Outline(assignment, assignment, ()))
        self.is_graded = current is not None
        self.max_points = self.outline.max_points
        self.questions = {question.name: question for question in self.outline.questions}
        self.policy: Policy = value_of(decisions, ChangeKind.POLICY, default=Policy())
        self.rubrics: dict[str, dict[int, Item]] = {
            question: {item.id: item for item in change.value}
            for (kind, question), change in decisions.items()
            if kind is ChangeKind.RUBRIC
        }
        checks = (check for question in self.outline.questions for check in question.checks)
        self.held_for_all = {check.id for check in checks if check.unsealable or check.broken}  # each has a way on
        # A result from other tests gives no points, but its written answers can still be marked.
        written = {question.name for question in self.outline.questions if question.manual}
        self._written_in_stale = {
            number: written & {question.name for question in outline.questions if question.manual}
            for number, (version, outline) in outlines.items()
            if tests_part(version) != tests_part(tests) or _shape(outline) != _shape(self.outline)
        }

    def is_stale(self, attempt: Attempt) -> bool:
        """Whether the attempt's result is from other tests than the current ones."""
        return attempt.outline in self._written_in_stale

    def policy_for(self, record: StudentRecord) -> Policy:
        return self.policy.extended(*record.extensions)

    def accepting(self, record: StudentRecord) -> Policy:
        """The policy that says which attempts are accepted: the student's own, with every slip day spent."""
        return self.policy_for(record).postponed(record.team_slip_days)

    def contenders(self, record: StudentRecord) -> list[Attempt]:
        """The attempts that could count, and so must be compared."""
        choice = record.value(ChangeKind.CHOICE)
        if chosen := [attempt for attempt in record.attempts if attempt.id == choice]:
            return chosen
        accepted, _ = eligible(record.attempts, self.accepting(record))
        return accepted if self.policy.count == "best" else accepted[-1:]

    def to_grade(self, record: StudentRecord) -> list[Attempt]:
        """The attempts that need a current result: also those that may prove empty, and what would count instead."""
        sure = [one for one in record.attempts if one.scores and not one.is_void and one.scores.has_answers]
        doubtful = [attempt for attempt in record.attempts if attempt not in sure]
        return [
            *self.contenders(record),
            *doubtful,
            *(eligible(sure, self.accepting(record))[0][-1:] if doubtful else ()),
        ]

    def grade(self, record: StudentRecord) -> Grade:
        policy, accepting, attempts = self.policy_for(record), self.accepting(record), record.attempts
        attempt = self._counted(record)
        grade = Grade(record.student, self.assignment, Standing.GRADED, self.max_points, self._tested(attempt, record))
        grade.attempt, grade.attempts, grade.team = attempt, len(attempts), record.team
        grade.due, grade.free_until, grade.closes = policy.due, policy.free_until(record.slip_days), accepting.closes
        grade.stale = attempt is not None and self.is_stale(attempt)
        refusal = attempts and attempt is not attempts[-1] and eligible(attempts, accepting)[1].get(attempts[-1].id)
        if refusal:
            grade.flags += (f"their last attempt does not count: {refusal}",)
        if choice := _overtaken_choice(record, accepting):
            grade.flags += ("newer work came after the attempt that counts was chosen",)
            grade.unconfirmed += (choice,)
        self._apply_marks_and_overrides(grade, record)
        if attempt:
            grade.holds = self._open_holds(grade, attempt, record)
        self._add_up(grade)
        self._apply_lateness(grade, policy, record)
        self._apply_final_decisions(grade, record)
        return grade

    def most_slip_days(self, record: StudentRecord, at_least: int) -> int:
        """The most that the work could spend, whatever it scores, of between `at_least` and the record's slip days."""
        if record.value(ChangeKind.EXCUSAL):
            return 0
        policy, penalise = self.policy_for(record), record.value(ChangeKind.PENALTY) is None
        charges = (
            policy.charge(attempt.submitted_at, days, penalise=penalise)
            for attempt in self.contenders(record)
            for days in range(at_least, record.slip_days + 1)
        )
        return max((days for days, _ in charges), default=0)

    def mark_points(self, question: str, mark: Points) -> Fraction:
        """The sum of a mark's points and rubric items, which may lie outside the question's range."""
        return sum((self.rubrics[question][item].points for item in mark.items), mark.points)

    def _counted(self, record: StudentRecord) -> Attempt | None:
        contenders = self.contenders(record)
        if len(contenders) < 2:
            return contenders[0] if contenders else None
        # The best is unknown while any of them lacks a result. That one stands in, so that the grade shows why.
        for attempt in reversed(contenders):
            if attempt.scores is None or self.is_stale(attempt) or attempt.scores.has(Status.GRADER_ERROR):
                return attempt
        best = max(reversed(contenders), key=lambda attempt: self._rank(attempt, record))
        for attempt in reversed(contenders):
            holds = _unsettled(attempt, record)
            # An unreadable attempt that the student has since replaced is passed over.
            could_win = holds and (attempt is contenders[-1] or any(hold.check for hold in holds))
            if could_win and self._rank(attempt, record, Status.HELD) > self._rank(best, record):
                return attempt
        return best

    def _rank(self, attempt: Attempt, record: StudentRecord, *hoped: Status) -> tuple[Fraction, int]:
        """Points after the penalty, then slip days saved. Questions with a `hoped` status count in full.

        So do written answers, so that marking one never changes which attempt is being marked.
        """
        full = (Status.UNMARKED, *hoped)
        points = (q.max_points if q.status in full else q.points or ZERO for q in self._tested(attempt, record))
        days, share = self.policy_for(record).charge(attempt.submitted_at, record.team_slip_days)
        return sum(points, ZERO) - share * self.max_points, -days

    def _tested(self, attempt: Attempt | None, record: StudentRecord) -> list[QuestionGrade]:
        """The questions as the tests left them, with settled holds counted as failed."""
        scores = attempt.scores if attempt else None
        rows = {row[0]: row for row in scores.questions} if scores else {}
        if attempt and attempt.outline in self._written_in_stale:
            rows = {name: row for name, row in rows.items() if name in self._written_in_stale[attempt.outline]}
        unsettled = {hold.question for hold in _unsettled(attempt, record)} if attempt else set()
        questions = []
        for name, question in self.questions.items():
            _, status, text, answer = rows.get(name) or (name, Status.HELD if attempt else Status.MISSING, None, "")
            if scores and name in rows and name in scores.points_if_failed and not unsettled & {name, ""}:
                status, text = Status.FAILED, scores.points_if_failed[name]
            points = None if text is None else Fraction(text)
            questions.append(QuestionGrade(name, status, points, question.max_points, points, answer))
        return questions

    def _open_holds(self, grade: Grade, attempt: Attempt, record: StudentRecord) -> tuple[Hold, ...]:
        if _has_rival(attempt, record) and self.policy.count == "latest":
            return (Hold("", "", RIVAL_ATTEMPTS),)
        held = {question.name for question in grade.questions if question.status is Status.HELD}
        if grade.stale or not held:
            return ()
        return tuple(hold for hold in _unsettled(attempt, record) if hold.question in (*held, ""))

    def _apply_marks_and_overrides(self, grade: Grade, record: StudentRecord) -> None:
        for question in grade.questions:
            name = question.name
            question.comment = record.value(ChangeKind.COMMENT, name, "")
            question.mark = record.decisions.get((ChangeKind.MARK, name))
            question.override = _override(record, name, grade.attempt)
            decision = question.override or question.mark
            if decision is None:
                continue
            if not (question.override or self.questions[name].manual):
                grade.flags += (f"{name} is now graded by tests, so its mark is kept but not counted",)
                continue
            has_changed = _has_changed(decision, question, grade.attempt, record.attempts)
            if has_changed and self.questions[name].manual and question.status is Status.UNANSWERED:
                grade.flags += (f"the answer to {name} is now blank, so its earlier {decision.kind} is not counted",)
                question.override = None
                continue
            question.doubts = tuple(_doubts(decision, question, has_changed))
            grade.flags += question.doubts
            if question.override:
                if _is_overtaken(decision, question, grade.attempt, has_changed):
                    grade.unconfirmed += (decision,)
                question.points = decision.value.points
            elif has_changed:
                continue
            else:
                question.points = min(max(self.mark_points(name, decision.value), ZERO), question.max_points)
            question.status = Status.PASSED if question.points >= question.max_points else Status.FAILED
        if self.is_graded:
            grade.flags += tuple(
                f"{name} is no longer a question, so its {kind} is kept but not counted"
                for kind, name in record.decisions
                if name and name not in self.questions and kind is not ChangeKind.COMMENT
            )

    def _add_up(self, grade: Grade) -> None:
        points = [question.points for question in grade.questions if question.points is not None]
        if points and len(points) == len(grade.questions) and not grade.holds:
            grade.points = grade.raw_points = sum(points, ZERO)
            return
        statuses = {question.status.value for question in grade.questions if question.points is None}
        if grade.holds or (grade.attempt and not statuses):
            statuses.add(Standing.HELD)
        grade.status = next((each for each in _WITHOUT_POINTS if each.value in statuses), Standing.MISSING)
        if grade.attempt is None or grade.status is Standing.UNMARKED:
            return
        scores = grade.attempt.scores
        if scores is None or grade.stale:
            grade.problem = f"not yet graded with the current tests: run `autograder grade {self.assignment}`"
        elif grade.status is Standing.HELD and grade.holds and grade.holds[0].check not in self.held_for_all:
            grade.problem = "; ".join(dict.fromkeys(hold.cause for hold in grade.holds))
        else:
            grade.problem = scores.problem or "some checks have no result"
            if grade.status is Standing.HELD and grade.holds[1:]:
                grade.problem += f" In all, these checks are held: {', '.join(hold.check for hold in grade.holds)}."

    def _apply_lateness(self, grade: Grade, policy: Policy, record: StudentRecord) -> None:
        attempt = grade.attempt
        if attempt is None:
            return
        by_hand = record.value(ChangeKind.PENALTY)
        grade.late = policy.lateness(attempt.submitted_at)
        if attempt.submitted_at is None and by_hand is None:
            grade.time_unknown = policy.due is not None and attempt.late is not False
            if attempt.late:
                grade.flags += ("the LMS says late but gives no time, so no penalty is applied",)
        earned = grade.raw_points / self.max_points if grade.raw_points is not None and self.max_points else None
        grade.slip_days, share = policy.charge(
            attempt.submitted_at, record.slip_days, penalise=by_hand is None, earned=earned
        )
        grade.penalty_due = share * self.max_points if by_hand is None else by_hand
        decision = record.decisions.get((ChangeKind.PENALTY, ""))
        # One that was set before any work came is meant for whatever comes.
        if decision and min(each.received_at for each in record.attempts) <= decision.at < attempt.received_at:
            _, share = policy.charge(attempt.submitted_at, record.slip_days)
            if share * self.max_points != by_hand:
                grade.flags += ("newer work came after the late penalty was set by hand",)
                grade.unconfirmed += (decision,)
        if grade.raw_points is not None and grade.penalty_due:
            grade.penalty = min(grade.penalty_due, grade.raw_points)
            grade.points = grade.raw_points - grade.penalty

    def _apply_final_decisions(self, grade: Grade, record: StudentRecord) -> None:
        """An excusal, or an override of the final points, outranks every other record."""
        grade.comment = record.value(ChangeKind.COMMENT, default="")
        if record.value(ChangeKind.EXCUSAL):
            grade.status, grade.points, grade.raw_points, grade.flags = Standing.EXCUSED, None, None, ()
            grade.unconfirmed = ()
            for question in grade.questions:
                question.status, question.points = Status.EXCUSED, None
        elif override := _override(record, "", grade.attempt):
            given: Points = override.value
            own_points, grade.unconfirmed = grade.points, ()
            grade.status, grade.points, grade.override = Standing.GRADED, given.points, override
            if given.answer is not None and given.answer != (grade.attempt.digest if grade.attempt else ""):
                grade.flags += ("the submission changed after its points were overridden",)
                grade.unconfirmed += () if own_points == given.points else (override,)
            if given.out_of not in (None, self.max_points):
                grade.flags += (_reweighted("the override", given, self.max_points),)
        else:
            return
        grade.penalty, grade.slip_days, grade.problem, grade.time_unknown, grade.holds = ZERO, 0, "", False, ()


def _shape(outline: Outline) -> list[tuple[str, bool, Fraction]]:
    return [(question.name, question.manual, question.max_points) for question in outline.questions]


def settled(attempt: Attempt, record: StudentRecord) -> tuple[Hold, ...]:
    """The holds on this work that the instructor has let count as failed."""
    settlements: Iterable[Settlement] = record.value(ChangeKind.SETTLEMENT, default=())
    return next((each.holds for each in settlements if each.work == attempt.digest), ())


def _override(record: StudentRecord, question: str, attempt: Attempt | None) -> Change | None:
    """The override in force, unless it was given in review for other work than the attempt that counts."""
    change = record.decisions.get((ChangeKind.OVERRIDE, question))
    return change if change and change.value.only_for in (None, attempt and attempt.digest) else None


def _unsettled(attempt: Attempt, record: StudentRecord) -> list[Hold]:
    return [hold for hold in attempt.scores.holds if hold not in settled(attempt, record)] if attempt.scores else []


def _has_rival(attempt: Attempt, record: StudentRecord) -> bool:
    """Whether a teammate's other work came from the same source, with nothing to say which of the two is newer."""
    if attempt.submitted_at or attempt.id == record.value(ChangeKind.CHOICE):
        return False
    return any(
        other.student != attempt.student and other.digest != attempt.digest and other.source == attempt.source
        for other in {each.student: each for each in record.attempts}.values()
    )


def _has_changed(decision: Change, question: QuestionGrade, attempt: Attempt | None, attempts: list[Attempt]) -> bool:
    """Whether the answer is no longer the one that was marked or overridden."""
    seen: str | None = decision.value.answer
    if seen is None and attempts and attempts[0].scores:  # an imported mark is for the first work that was graded
        seen = next((row[3] for row in attempts[0].scores.questions if row[0] == question.name), None)
    if seen is None or question.status in (Status.HELD, Status.GRADER_ERROR):
        return False
    is_newer_work = attempt is not None and attempt is not attempts[0] and attempt.received_at > decision.at
    return not is_same_answer(seen, question.answer_digest, is_newer_work=is_newer_work)


def _is_overtaken(override: Change, question: QuestionGrade, attempt: Attempt | None, has_changed: bool) -> bool:
    """Whether a question's override was given for other work, and this work would get other points without it."""
    given: Points = override.value
    if given.only_for or given.points == question.machine_points:
        return False
    # The answer can stay the same while a helper that it calls is mended.
    is_newer = attempt is not None and attempt.received_at > override.at and given.answer is not None
    return has_changed or (is_newer and given.machine != question.machine_points)


def _overtaken_choice(record: StudentRecord, policy: Policy) -> Change | None:
    """The choice of an attempt, if work that could count, and that the instructor had not seen, has come since."""
    choice = record.decisions.get((ChangeKind.CHOICE, ""))
    if choice is None or all(attempt.id != choice.value for attempt in record.attempts):
        return None
    seen = {attempt.digest for attempt in record.attempts if attempt.received_at <= choice.at}
    return choice if any(attempt.digest not in seen for attempt in eligible(record.attempts, policy)[0]) else None


def _doubts(decision: Change, question: QuestionGrade, has_changed: bool) -> Iterable[str]:
    given: Points = decision.value
    if has_changed:
        yield f"the answer to {question.name} changed after its {decision.kind}"
    if given.out_of is not None and given.out_of != question.max_points:
        yield _reweighted(f"the {decision.kind} for {question.name}", given, question.max_points)
    is_imported = given.answer is None  # so it does not say what the tests gave at the time
    tested = question.machine_points or ZERO
    if question.override and not is_imported and tested > max(given.points, given.machine or ZERO):
        yield f"the tests now give {question.name} {format_points(tested)}, which is more than its override"


def _reweighted(what: str, given: Points, maximum: Fraction) -> str:
    return f"{what} was given out of {format_points(given.out_of)}, and the maximum is now {format_points(maximum)}"
