"""The one place where a grade is computed from the records."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

from autograder.gradebook.model import Attempt, Change, ChangeKind, Grade, Item, Points, QuestionGrade, Standing
from autograder.gradebook.policy import Policy
from autograder.gradebook.store.changes import InForce, value_of
from autograder.results import Outline, Status, format_points

ZERO = Fraction()
_fraction = lru_cache(maxsize=4096)(Fraction)
_WITHOUT_POINTS = (Standing.GRADER_ERROR, Standing.HELD, Standing.MISSING, Standing.UNMARKED)  # the gravest first


def total(points: Iterable[Fraction]) -> Fraction:
    """Like `sum`, but it reduces once, which is several times quicker."""
    numerator, denominator = 0, 1
    for part in points:
        top, bottom = part.as_integer_ratio()
        if denominator % bottom:
            numerator, denominator = numerator * bottom, denominator * bottom
        numerator += top * (denominator // bottom)
    return Fraction(numerator, denominator)


def eligible(attempts: Sequence[Attempt], policy: Policy) -> tuple[list[Attempt], dict[int, str]]:
    """The attempts that the policy accepts, and why it refuses each other one. It cannot refuse one without a time."""
    accepted, refused, used = [], {}, 0
    for attempt in attempts:
        if attempt.submitted_at and (reason := policy.refusal(attempt.submitted_at, used)):
            refused[attempt.id] = reason
        else:
            accepted.append(attempt)
            used += attempt.submitted_at is not None
    return accepted, refused


class Scheme:
    """What holds for the whole class in one assignment."""

    def __init__(
        self, assignment: str, outlines: Mapping[int, tuple[str, Outline]], current: int | None, standing: InForce
    ) -> None:
        self.assignment = assignment
        tests, self.outline = outlines[current] if current else ("", Outline(assignment, assignment, ()))
        self.is_graded = current is not None
        self.max_points = self.outline.max_points
        self.questions = {question.name: question for question in self.outline.questions}
        self.policy: Policy = value_of(standing, ChangeKind.POLICY, default=Policy())
        self.rubrics: dict[str, dict[int, Item]] = {
            question: {item.id: item for item in change.value}
            for (kind, question), change in standing.items()
            if kind is ChangeKind.RUBRIC
        }
        # For results from earlier tests: the questions whose score still means the same.
        shapes = {(q.name, q.manual, q.manual or q.max_points) for q in self.outline.questions}
        self._still_valid = {
            number: {q.name for q in outline.questions if (q.name, q.manual, q.manual or q.max_points) in shapes}
            for number, (version, outline) in outlines.items()
            if version != tests
        }

    def contenders(self, attempts: Sequence[Attempt], standing: InForce) -> list[Attempt]:
        """The attempts that could count, and so need grading."""
        choice = value_of(standing, ChangeKind.CHOICE)
        if chosen := [attempt for attempt in attempts if attempt.id == choice]:
            return chosen
        accepted, _ = eligible(attempts, self.policy_for(standing))
        return accepted if self.policy.count == "best" else accepted[-1:]

    def policy_for(self, standing: InForce) -> Policy:
        return self.policy.extended(value_of(standing, ChangeKind.EXTENSION))

    def grade(self, student: str, attempts: Sequence[Attempt], standing: InForce) -> Grade:
        policy = self.policy_for(standing)
        contenders = self.contenders(attempts, standing)
        attempt = self._counted(contenders, policy)
        grade = Grade(student, self.assignment, Standing.GRADED, self.max_points, self._machine(attempt))
        grade.attempt, grade.attempts, grade.due = attempt, len(attempts), policy.due
        if self._still_valid and any(contender.outline in self._still_valid for contender in contenders):
            grade.flags += ("graded with an earlier version of the tests",)
        if attempts and (refusal := eligible(attempts, policy)[1].get(attempts[-1].id)) and attempt is not attempts[-1]:
            grade.flags += (f"their last attempt does not count: {refusal}",)
        if standing:
            self._apply_decisions(grade, standing, attempts)
        self._add_up(grade)
        self._apply_lateness(grade, policy, standing)
        if standing:
            self._overrule(grade, standing)
        return grade

    def mark_points(self, question: str, mark: Points) -> Fraction:
        """Before it is kept between nothing and the maximum."""
        return (
            total([mark.points, *(self.rubrics[question][item].points for item in mark.items)])
            if mark.items
            else mark.points
        )

    def _counted(self, contenders: list[Attempt], policy: Policy) -> Attempt | None:
        if len(contenders) < 2:
            return contenders[0] if contenders else None
        # The best is unknown while one is waiting, or the student's last word cannot be read.
        for attempt in reversed(contenders):
            scores = attempt.scores
            if (
                scores is None
                or scores.has(Status.GRADER_ERROR)
                or (attempt is contenders[-1] and scores.has(Status.HELD))
            ):
                return attempt
        return max(reversed(contenders), key=lambda attempt: self._promise(attempt, policy))

    def _promise(self, attempt: Attempt, policy: Policy) -> Fraction:
        """Written answers count in full here, so that marking one never changes which attempt is being marked."""
        points = (q.max_points if q.status is Status.UNMARKED else q.points or ZERO for q in self._machine(attempt))
        return total(points) - policy.share_lost(attempt.submitted_at) * self.max_points

    def _machine(self, attempt: Attempt | None) -> list[QuestionGrade]:
        scored = {row[0]: row for row in attempt.scores.questions} if attempt and attempt.scores else {}
        if attempt and attempt.outline in self._still_valid:
            scored = {name: row for name, row in scored.items() if name in self._still_valid[attempt.outline]}
        questions = []
        for name, question in self.questions.items():
            _, status, text, answer = scored.get(name) or (name, Status.HELD if attempt else Status.MISSING, None, "")
            points = None if text is None else _fraction(text)
            questions.append(QuestionGrade(name, status, points, question.max_points, points, answer))
        return questions

    def _apply_decisions(self, grade: Grade, standing: InForce, attempts: Sequence[Attempt]) -> None:
        for question in grade.questions:
            name = question.name
            question.comment = value_of(standing, ChangeKind.COMMENT, name, "")
            question.mark, question.override = (
                standing.get((ChangeKind.MARK, name)),
                standing.get((ChangeKind.OVERRIDE, name)),
            )
            if question.override:
                decision, points = question.override, question.override.value.points
            elif question.mark and self.questions[name].manual:
                decision = question.mark
                points = min(max(self.mark_points(name, decision.value), ZERO), question.max_points)
            else:
                if question.mark:
                    grade.flags += (f"{name} is now graded by tests, so its mark is kept but not counted",)
                continue
            question.doubts = _doubts(decision, question, attempts)
            grade.flags += question.doubts
            question.points = points
            question.status = Status.PASSED if points >= question.max_points else Status.FAILED
        if self.is_graded:
            grade.flags += tuple(
                f"{name} is no longer a question, so its {kind} is kept but not counted"
                for kind, name in standing
                if name and name not in self.questions and kind is not ChangeKind.COMMENT
            )

    def _add_up(self, grade: Grade) -> None:
        points = [question.points for question in grade.questions if question.points is not None]
        if points and len(points) == len(grade.questions):
            grade.points = grade.raw_points = total(points)
            return
        statuses = {question.status.value for question in grade.questions if question.points is None}
        waiting = Standing.HELD if grade.attempt else Standing.MISSING
        grade.status = next((standing for standing in _WITHOUT_POINTS if standing.value in statuses), waiting)
        if grade.attempt and grade.status is not Standing.UNMARKED:
            scores = grade.attempt.scores
            grade.problem = (scores and scores.problem) or (
                f"not yet graded with the current tests: run `autograder grade {self.assignment}`"
                if scores is None or grade.attempt.outline in self._still_valid
                else "some checks have no result"
            )

    def _apply_lateness(self, grade: Grade, policy: Policy, standing: InForce) -> None:
        attempt = grade.attempt
        if attempt is None:
            return
        set_by_hand = value_of(standing, ChangeKind.PENALTY)
        grade.late = policy.lateness(attempt.submitted_at)
        if attempt.submitted_at is None and set_by_hand is None:
            grade.time_unknown = policy.due is not None and attempt.late is not False
            if attempt.late:
                grade.flags += ("the LMS says late but gives no time, so no penalty is applied",)
        if set_by_hand is not None:
            grade.penalty_due = set_by_hand
        elif grade.late:
            grade.penalty_due = policy.share_lost(attempt.submitted_at) * self.max_points
        if grade.raw_points is not None and grade.penalty_due:
            grade.penalty = min(grade.penalty_due, grade.raw_points)
            grade.points = grade.raw_points - grade.penalty

    def _overrule(self, grade: Grade, standing: InForce) -> None:
        grade.comment = value_of(standing, ChangeKind.COMMENT, default="")
        if value_of(standing, ChangeKind.EXCUSAL):
            grade.status, grade.points, grade.raw_points, grade.penalty = Standing.EXCUSED, None, None, ZERO
            grade.problem, grade.time_unknown, grade.flags = "", False, ()
            for question in grade.questions:
                question.status, question.points = Status.EXCUSED, None
        elif override := standing.get((ChangeKind.OVERRIDE, "")):
            given: Points = override.value
            grade.status, grade.points, grade.penalty, grade.override = Standing.GRADED, given.points, ZERO, override
            grade.problem, grade.time_unknown = "", False
            if given.answer is not None and given.answer != (grade.attempt.digest if grade.attempt else ""):
                grade.flags += ("the submission changed after its points were overridden",)
            if given.out_of not in (None, self.max_points):
                grade.flags += (_reweighted("the override", given, self.max_points),)


def _doubts(decision: Change, question: QuestionGrade, attempts: Sequence[Attempt]) -> tuple[str, ...]:
    given: Points = decision.value
    seen = given.answer
    if seen is None and attempts and attempts[0].scores:  # imported before grading: it was for the first work graded
        seen = next((row[3] for row in attempts[0].scores.questions if row[0] == question.name), None)
    doubts: tuple[str, ...] = ()
    if (
        seen is not None
        and seen != question.answer_digest
        and question.status not in (Status.HELD, Status.GRADER_ERROR)
    ):
        doubts += (f"the answer to {question.name} changed after its {decision.kind}",)
    if given.out_of is not None and given.out_of != question.max_points:
        doubts += (_reweighted(f"the {decision.kind} for {question.name}", given, question.max_points),)
    machine = question.machine_points
    if given.machine is not None and machine is not None and machine > max(given.points, given.machine):
        doubts += (f"the tests now give {question.name} {format_points(machine)}, which is more than its override",)
    return doubts


def _reweighted(what: str, given: Points, maximum: Fraction) -> str:
    return f"{what} was given out of {format_points(given.out_of)}, and the maximum is now {format_points(maximum)}"
