"""Each student's feedback as one self-contained page."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from autograder.course.model import Assignment, Files, Role
from autograder.errors import AutograderError
from autograder.files import OutputFolder
from autograder.gradebook.book import Gradebook
from autograder.gradebook.feedback_files import page_name, remember_folder
from autograder.gradebook.model import Grade
from autograder.gradebook.times import format_duration, format_time
from autograder.intake.model import Work
from autograder.reports.feedback_view import has_outputs, notebook_views, question_view
from autograder.reports.graded import GradedClass
from autograder.reports.render import render_page
from autograder.results import QuestionResult

if TYPE_CHECKING:
    from autograder.grading.grader import Grader

_Record = tuple[tuple[Grade, dict[str, QuestionResult]], Files | None]


class FeedbackPages(Mapping[str, bytes]):
    """UTF-8 HTML by student id, made when asked for. Use it in a `with` block; any thread may read from it.

    A notebook without saved outputs is run in the sandbox, away from every test, unless `run` is false.
    Where few pages are needed, give their ids as `only`, and the rest of the class is not read.
    `slip_days_left` replaces, for the students in it, the balance that their page shows.
    """

    def __init__(
        self,
        name: str,
        *,
        course: str | Path = ".",
        only: Collection[str] | None = None,
        run: bool = True,
        jobs: int | None = None,
        slip_days_left: Mapping[str, int | None] | None = None,
    ) -> None:
        self._slip_days_left = slip_days_left or {}
        with ExitStack() as stack:
            book = stack.enter_context(Gradebook(course))
            self._class = GradedClass(book, name, course, only)
            self._scheme = book.scheme(name)
            self._checks = {
                number: {check.id: check for question in outline.questions for check in question.checks}
                for number, (_, outline) in book.runs.outlines(name).items()
            }
            self._stack = stack.pop_all()
        grades = self._class.grades
        self._students = dict.fromkeys(s for s, grade in grades.items() if grade.attempt or grade.points is not None)
        self._run, self._jobs, self._lock = run, jobs, threading.Lock()
        self._grader: Grader | None = None
        self.why_not_run = ""  # set once a notebook needed running and could not be run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def __len__(self) -> int:
        return len(self._students)

    def __iter__(self) -> Iterator[str]:
        return iter(self._students)

    def __contains__(self, student: object) -> bool:
        return student in self._students

    def __getitem__(self, student: str) -> bytes:
        if student not in self:
            raise KeyError(student)
        return dict(self.stream([student]))[student]

    def stream(self, students: Iterable[str] | None = None) -> Iterator[tuple[str, bytes]]:
        """Many pages, in no fixed order. This is quicker than asking for each, since notebooks run side by side."""
        to_run = []
        for (grade, results), files in self._records(list(self if students is None else students)):
            work = self._class.read(files)
            if work and not has_outputs(work) and self._start_grader():
                to_run.append(grade.student)
            else:
                yield grade.student, self._page(grade, results, work, ran=False)
        if to_run and self._grader:
            for ((grade, results), files), work in self._grader.map(self._execute, self._records(to_run)):
                yield grade.student, self._page(grade, results, work or self._class.read(files), ran=work is not None)

    def _records(self, students: list[str]) -> Iterator[_Record]:
        return zip(self._class.results(students), self._class.files(students), strict=True)

    def _start_grader(self) -> bool:
        """Start the sandbox when a notebook first needs running. Returns whether notebooks can be run."""
        with self._lock:
            if self._run and not self._grader and not self.why_not_run:
                from autograder.grading.grader import Grader

                grader = Grader(
                    _preloading(self._class.assignment), jobs=self._jobs, time_limits=self._class.outline.time_limits
                )
                try:
                    self._stack.enter_context(grader).outline  # noqa: B018 - raises where there is no sandbox
                    self._grader = grader
                except AutograderError as error:
                    self.why_not_run = str(error)
        return self._grader is not None

    def _execute(self, record: _Record) -> Work | None:
        assert self._grader and record[1] is not None
        try:
            return self._grader.execute(record[1])
        except Exception as error:  # one notebook must not cost the others their pages
            self.why_not_run = f"{record[0][0].student}: {error}"
            return None

    def _page(self, grade: Grade, results: dict[str, QuestionResult], work: Work | None, *, ran: bool) -> bytes:
        """One student's page. `ran` says that its outputs come from running the notebook just now."""
        scheme, attempt = self._scheme, grade.attempt
        checks = self._checks[attempt.outline] if attempt and attempt.outline else {}
        zone = scheme.policy.timezone
        return render_page(
            "feedback.html",
            title=scheme.outline.title,
            student=self._class.students[grade.student],
            status=grade.status,
            points=grade.points,
            max_points=grade.max_points,
            penalty=grade.penalty,
            overridden=grade.override is not None,
            comment=grade.comment,
            handed_in=format_time(attempt.submitted_at, zone) if attempt and attempt.submitted_at else "",
            due=format_time(grade.due, zone) if grade.due else "",
            late=format_duration(grade.late) if grade.late else "",
            slip_days=grade.slip_days,
            slip_days_left=self._slip_days_left.get(grade.student, grade.slip_days_left),
            team=grade.team,
            questions=[
                question_view(q, scheme.questions[q.name], scheme.rubrics.get(q.name, {}), results.get(q.name), checks)
                for q in grade.questions
            ],
            notebooks=notebook_views(work, self._class.assignment.files) if work else {},
            outputs="fresh" if ran else "saved" if work and has_outputs(work) else "none",
        ).encode()


def _preloading(assignment: Assignment) -> Assignment:
    """Grading skips the try-it cells, but here they run, so their imports are worth paying for only once."""
    from autograder.pysource.statements import imported_modules

    cells = (cell for template in assignment.templates for cell in template.cells if cell.role is Role.TRY_IT)
    modules = (module for cell in cells for module in imported_modules(cell.source))
    return replace(assignment, settings=replace(assignment.settings, preload=(*assignment.settings.preload, *modules)))


@dataclass(frozen=True)
class Feedback:
    """The pages that `feedback` wrote."""

    folder: Path
    files: dict[str, str]  # by student, within the folder
    why_not_run: str  # if some pages show code alone because their notebooks could not be run

    @property
    def pages(self) -> dict[str, Path]:
        return {student: self.folder / file for student, file in self.files.items()}


def feedback(
    name: str,
    *,
    course: str | Path = ".",
    out: str | Path | None = None,
    students: str | Iterable[str] = (),
    run: bool = True,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Feedback:
    """Write `<student>/<name>.html` in `out`, by default the course's feedback/, for everyone or for `students`."""
    path = Path(course, "feedback") if out is None else Path(out)
    only = None
    if asked := [students] if isinstance(students, str) else list(students):
        with Gradebook(course) as book:
            only = sorted(set(map(book.students.find, asked)))
    with FeedbackPages(name, course=course, only=only, run=run, jobs=jobs) as pages, OutputFolder(path) as folder:
        if without := [student for student in only or () if student not in pages]:
            raise AutograderError(f"{without[0]} handed in nothing for {name}, so there is no feedback.")
        files = {student: page_name(name, student) for student in pages}
        folder.require_free(files.values())
        with Gradebook(course) as book, suppress(AutograderError):  # a read-only gradebook has nothing to undo
            remember_folder(book, path)
        for done, (student, page) in enumerate(pages.stream(files), 1):
            folder.write(files[student], page)
            progress(done, len(files))
        return Feedback(path, files, pages.why_not_run)
