"""The instructor's page: what to reteach, which question was bad, and whose work to look at."""

import shlex
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.files import write_file
from autograder.gradebook.book import Gradebook
from autograder.reports import plots
from autograder.reports.comparing import Comparison
from autograder.reports.excerpts import asked_names, excerpt
from autograder.reports.graded import GradedClass
from autograder.reports.groups import Group, Grouping
from autograder.reports.quality import Quality, Tally
from autograder.reports.render import render_page
from autograder.reports.render.code import shorten
from autograder.reports.similarity import Pair
from autograder.reports.statistics import RELIABLE_CLASS

GROUPS_SHOWN = 8  # for each question
PAIRS_SHOWN = 50  # side by side; the rest are listed
EXAMPLE_LENGTH = 3000


@dataclass(frozen=True)
class Report:
    """The page, and the findings that it shows."""

    html: str
    quality: Quality
    groups: list[Group]
    pairs: list[Pair]
    path: Path | None = None


@dataclass(frozen=True)
class ReportLinks:
    """The web app's addresses. With these, the page has links and buttons in place of commands."""

    back: str  # the assignment's page
    student: Callable[[str], str]  # from a student's id
    group: Callable[[str, Sequence[str], str], str]  # from a group's question, its students and its id


def report(
    name: str, *, course: str | Path = ".", out: str | Path | None = None, earlier: Iterable[str | Path] = ()
) -> Report:
    """Write the page to `out`, by default reports/<name>.html. `earlier` are folders of other years' submissions."""
    made = build_report(name, course=course, earlier=earlier)
    path = write_file(Path(course, "reports", f"{name}.html") if out is None else Path(out), made.html.encode())
    return Report(made.html, made.quality, made.groups, made.pairs, path)


def report_page(name: str, *, course: str | Path = ".", links: ReportLinks | None = None) -> str:
    """The page shows hidden inputs and expected values, so it is for instructors only."""
    return build_report(name, course=course, links=links).html


def build_report(
    name: str, *, course: str | Path = ".", earlier: Iterable[str | Path] = (), links: ReportLinks | None = None
) -> Report:
    """Make the page and its findings, and write nothing."""
    with Gradebook(course) as book:
        graded = GradedClass(book, name, course)
        comparison = Comparison(graded, map(Path, earlier))
        grouping, tally = Grouping(), Tally(graded.outline)
        for grade, results in graded.results(graded.grades):
            grouping.add(grade, results.values())
            tally.add(grade, results.values())
        groups, quality = grouping.largest_first(), tally.quality()
        by_question = {q.name: [g for g in groups if g.question == q.name] for q in graded.outline.questions}
        shown = [group for theirs in by_question.values() for group in theirs[:GROUPS_SHOWN]]
        html = render_page(
            "report.html",
            outline=graded.outline,
            command=f"autograder group {shlex.quote(name)}",
            students=graded.students,
            links=links,
            standings=Counter(grade.status.value for grade in graded.grades.values()),
            quality=quality,
            statistics=statistics,
            plots=plots,
            reliable_class=RELIABLE_CLASS,
            common=[group for group in groups[:3] if len(group.lengths) > 1],
            by_question=by_question,
            groups_shown=GROUPS_SHOWN,
            examples={group.id: _example(graded, group) for group in shown},
            checks={check.id: check for question in graded.outline.questions for check in question.checks},
            comparison=comparison,
            pairs_shown=PAIRS_SHOWN,
        )
    return Report(html, quality, groups, comparison.pairs)


def _example(graded: GradedClass, group: Group) -> tuple[str, str]:
    """The member with the shortest answer, and that answer with its helpers."""
    members = group.shortest(1)
    work = graded.read(next(graded.files(members)))
    wanted, others = asked_names(graded.assignment, group.question)
    statements = excerpt(work, wanted, others) if work else []
    if any(statement.binds & wanted for statement in statements):
        code = "\n\n".join(statement.source for statement in statements)
    else:
        code = next(graded.results(members))[1][group.question].answer
    return members[0], shorten(code, EXAMPLE_LENGTH)
