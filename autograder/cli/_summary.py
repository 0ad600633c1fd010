"""The class summary that `grade` prints."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Iterable

from autograder.batch.summary import Summary
from autograder.cli._grades import brief, say, show_moves
from autograder.gradebook.grades.summaries import Topic, by_cause, points_so_far, remarks_on
from autograder.gradebook.model import Grade, Standing
from autograder.results import Status

BAR = 30
NAMES = 8  # for each cause, unless all are asked for
LINES = 10  # in each list


def show_summary(summary: Summary, everything: bool) -> None:
    outline, grades = summary.outline, summary.grades.values()
    handed_in = sum(grade.attempt is not None for grade in grades)
    reused = ". Identical or unchanged work is not run again." if summary.graded < handed_in else ""
    say(f"{outline.title}: {handed_in} handed in ({summary.graded} run now){reused}", bold=True)
    say(", ".join(f"{len(found)} {standing}" for standing in Standing if (found := summary.having(standing))))
    _scores(summary)
    _moves(summary, everything)
    late = [g for g in grades if g.late and not g.override and g.status is not Standing.EXCUSED]
    for title, pairs in {
        **{str(topic): list(remarks_on(topic, grades)) for topic in Topic},
        "Late": [(g.student, _lateness(g)) for g in late],
        "No time of handing in": [(g.student, "the deadline cannot be applied") for g in grades if g.time_unknown],
        "Missing": [(grade.student, "") for grade in summary.having(Standing.MISSING)],
    }.items():
        _by_cause(title, pairs, everything)
    _lines("Notes", summary.notes)
    _by_cause("Held", [(g.student, g.problem) for g in summary.having(Standing.HELD)], everything, "red")
    _by_cause(
        "Grader errors", [(g.student, g.problem) for g in summary.having(Standing.GRADER_ERROR)], everything, "red"
    )
    for group in summary.differences or ():
        _lines(
            f"Cross-check: {group.cause}",
            [f"{m.student}: {', '.join(c.check for c in m.checks)}" for m in group.members],
            "red",
        )
    _lines("Not graded", summary.unmatched, "red")
    _lines("Needs you", summary.problems, "red")
    say()
    if summary.differences == []:
        say("Cross-check: no verdict differs.")
    if summary.gradebook and (summary.differences or summary.having(Standing.HELD)):
        say(f"See the code and settle these with `autograder review {outline.assignment}`.")
    if unmarked := sum(question.status is Status.UNMARKED for grade in grades for question in grade.questions):
        sheet = f"autograder marks {outline.assignment} --out marks.xlsx"
        say(f"Written answers to mark: {unmarked}. Use `autograder serve`, or `{sheet}`.")
    say(f"Saved in {summary.gradebook}." if summary.gradebook else "This was a dry run: nothing was stored.")


def _lateness(grade: Grade) -> str:
    penalty = (
        f"penalty {brief(grade.penalty_due)} of {brief(grade.max_points)} points" if grade.penalty_due else "no penalty"
    )
    return f"{penalty}, after {grade.slip_days} slip day{'s' * (grade.slip_days > 1)}" if grade.slip_days else penalty


def _scores(summary: Summary) -> None:
    counted = summary.having(Standing.GRADED, Standing.UNMARKED)
    points = [float(earned) for earned in map(points_so_far, counted) if earned is not None]
    if not points:
        return
    maximum = float(summary.outline.max_points)
    so_far = ", without the unmarked answers" if summary.having(Standing.UNMARKED) else ""
    say()
    say(f"Scores out of {brief(summary.outline.max_points)}{so_far}", bold=True)
    mean, median = statistics.fmean(points), statistics.median(points)
    say(f"  mean {mean:.2f}, median {median:.2f}, from {min(points):.2f} to {max(points):.2f}")
    if maximum and len(points) > 1:
        bands = Counter(min(9, int(10 * found / maximum + 1e-9)) for found in points)
        for band in reversed(range(10)):
            bar = "#" * -(-BAR * bands[band] // max(bands.values()))
            say(f"  {band * 10:>3}-{band * 10 + 10:>3}% {bands[band]:>5} {bar}")
    width = max(len("Question"), *(len(question.name) + 2 for question in summary.outline.questions))
    say()
    say(f"{'Question':{width}} {'mean':>7} {'of':>6} {'full':>6} {'blank':>6}", bold=True)
    for place, question in enumerate(summary.outline.questions):
        answers = [grade.questions[place] for grade in counted if grade.attempt]
        given = [float(answer.points) for answer in answers if answer.points is not None]
        waiting = sum(answer.status is Status.UNMARKED for answer in answers)
        average = f"{statistics.fmean(given):.2f}" if given and not waiting else "-"
        full, blank = (sum(a.status is status for a in answers) for status in (Status.PASSED, Status.UNANSWERED))
        note = f"  {waiting} to mark" if waiting else "  bonus" if question.bonus else ""
        say(f"{'  ' + question.name:{width}} {average:>7} {brief(question.max_points):>6} {full:>6} {blank:>6}{note}")


def _moves(summary: Summary, everything: bool) -> None:
    moved = [move for move in summary.moves if move.before is not None]
    if summary.gradebook is None:
        say()
        say(f"Scores that would move: {len(moved)}; that would be new: {len(summary.moves) - len(moved)}", bold=True)
        show_moves(moved + [move for move in summary.moves if move.before is None], within=summary.outline.assignment)
    elif moved:
        say()
        say(f"Scores that moved: {len(moved)} (`autograder undo {summary.outline.assignment}` goes back)", bold=True)
        show_moves(moved, None if everything else LINES, within=summary.outline.assignment)


def _by_cause(title: str, pairs: Iterable[tuple[str, str]], everything: bool, colour: str | None = None) -> None:
    causes, lines = by_cause(pairs), []
    for cause, students in causes.items():
        cut = not everything and len(students) > NAMES
        names = f"{', '.join(students[:NAMES])} and {len(students) - NAMES} more" if cut else ", ".join(students)
        lines.append(
            f"{names}: {cause if everything or len(cause) <= 600 else cause[:600] + '...'}" if cause else names
        )
    if not everything and not colour and lines[LINES:]:
        lines[LINES:] = [f"and {len(lines) - LINES} more (--all lists everything)"]
    _lines(f"{title} ({len({student for students in causes.values() for student in students})})", lines, colour)


def _lines(title: str, lines: list[str], colour: str | None = None) -> None:
    if lines:
        say()
        say(title, bold=True, colour=colour)
        for line in lines:
            say(f"  {line}")
