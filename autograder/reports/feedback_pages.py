"""Each student's feedback as one self-contained page."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import quote, urlencode

from msgspec.structs import replace

from autograder.course.model import Assignment, Files, Role
from autograder.errors import AutograderError
from autograder.files import OutputFolder
from autograder.gradebook import revealing
from autograder.gradebook.book import Gradebook
from autograder.gradebook.feedback_files import page_name, remember_folder, remember_revealing, site_address
from autograder.gradebook.model import Attempt, Grade
from autograder.gradebook.times import format_duration, format_time
from autograder.intake.model import Work
from autograder.reports.feedback_view import LOST, QuestionView, answer_view, has_outputs, notebook_views, question_view
from autograder.reports.graded import GradedClass
from autograder.reports.render import render_page
from autograder.results import Counterexample, QuestionResult, Result

if TYPE_CHECKING:
    from autograder.grading.grader import Grader

FindExamples = Callable[[Attempt, Files, Collection[QuestionResult]], dict[str, list[Counterexample]]]


@dataclass(frozen=True)
class Links:
    """Where a page leads back to in the web app. Without an address it has no links."""

    assignment: str = ""
    takes_regrades: bool = True

    @property
    def regrade(self) -> Callable[[str], str] | None:
        """Gives the address of the regrade form, with a question chosen in it or with none."""
        if not (self.assignment and self.takes_regrades):
            return None
        return lambda question: f"{self.assignment}?{urlencode({'regrade': question})}#regrade"


@dataclass
class _Draft:
    """What one page is made of."""

    grade: Grade
    result: Result
    files: Files | None
    work: Work | None
    has_run: bool = False  # the outputs in `work` come from running it just now
    examples: Mapping[str, list[Counterexample]] | None = None


class FeedbackPages(Mapping[str, bytes]):
    """UTF-8 HTML by student id, made when asked for. Use it in a `with` block; any thread may read from it.

    Unless `run` is false, the sandbox looks for failing examples, and runs each notebook that has no saved outputs.
    `reveal` adds the hidden cases that failed: of every question, or of those named. By default it is what was chosen
    in the web app. Neither cases nor examples are shown while anybody can still hand in: see `withheld`.
    Where few pages are needed, give their ids as `only`, and the rest of the class is not read.

    The rest serves the web app. `slip_days_left` replaces, for the students in it, the balance that their page shows.
    `assignment` saves loading it, and `examples` finds failing examples without `run`.
    """

    def __init__(
        self,
        name: str,
        *,
        course: str | Path = ".",
        only: Collection[str] | None = None,
        run: bool = True,
        jobs: int | None = None,
        reveal: bool | str | Iterable[str] | None = None,
        slip_days_left: Mapping[str, int | None] | None = None,
        links: Links | None = None,
        assignment: Assignment | None = None,
        examples: FindExamples | None = None,
    ) -> None:
        self._slip_days_left, self._examples = slip_days_left or {}, examples
        with ExitStack() as stack:
            book = stack.enter_context(Gradebook(course))
            self._class = GradedClass(book, name, course, only, assignment)
            self._scheme = book.scheme(name)
            self._checks = {
                number: {check.id: check for question in outline.questions for check in question.checks}
                for number, (_, outline) in book.runs.outlines(name).items()
            }
            self.reveal = (
                revealing.stored_choice(book, name) if reveal is None else revealing.checked_choice(book, name, reveal)
            )
            self._embargo = revealing.embargo(book, name)
            address = site_address(book)
            self._links = links or Links(address and f"{address}/work/{quote(name, safe='')}")
            self._stack = stack.pop_all()
        grades = self._class.grades
        self._students = dict.fromkeys(s for s, grade in grades.items() if grade.attempt or grade.points is not None)
        self._run, self._jobs, self._lock = run, jobs, threading.Lock()
        self._grader: Grader | None = None
        self.why_not_run = ""  # set once a notebook needed running and could not be run

    @property
    def withheld(self) -> str:
        """What these pages leave out for now, and why. It is empty once nobody can still hand in."""
        what = "hidden cases or failing examples" if self.reveal else "failing examples"
        return f"The pages show no {what} yet, because {self._embargo.reason}." if self._embargo else ""

    @property
    def edition(self) -> str:
        """Tells these pages from others for the same grades that show more or less. It is empty for the usual ones."""
        return "early" if self._embargo else str(self.reveal or "")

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
        wanted, to_run, runs_notebooks = list(self if students is None else students), [], False
        for draft in self._drafts(wanted):
            if self._run and (_lacks_outputs(draft.work) or self._wants_examples(draft)):
                to_run.append(draft.grade.student)
                runs_notebooks |= _lacks_outputs(draft.work)
            else:
                yield draft.grade.student, self._page_without_grader(draft)
        # Pages that are asked for later may still have notebooks to run.
        if to_run and (grader := self._start_grader(runs_notebooks or len(wanted) < len(self))):
            for draft, _ in grader.map(self._execute, self._drafts(to_run)):
                yield draft.grade.student, self._page(draft)
        elif to_run:
            for draft in self._drafts(to_run):
                yield draft.grade.student, self._page_without_grader(draft)

    def _page_without_grader(self, draft: _Draft) -> bytes:
        if self._examples and self._wants_examples(draft) and draft.grade.attempt and draft.files:
            draft.examples = self._examples(draft.grade.attempt, draft.files, draft.result.questions)
        return self._page(draft)

    def _drafts(self, students: list[str]) -> Iterator[_Draft]:
        for (grade, result), files in zip(
            self._class.whole_results(students), self._class.files(students), strict=True
        ):
            yield _Draft(grade, result, files, self._class.read(files))

    def _wants_examples(self, draft: _Draft) -> bool:
        return bool(draft.work) and not self._embargo and any(each.status in LOST for each in draft.result.questions)

    def _start_grader(self, runs_notebooks: bool) -> Grader | None:
        """Start the sandbox when code first needs running. Returns None if it cannot be run."""
        with self._lock:
            if not self._grader and not self.why_not_run:
                from autograder.grading.grader import Grader

                assignment = _preloading(self._class.assignment) if runs_notebooks else self._class.assignment
                grader = Grader(assignment, jobs=self._jobs, time_limits=self._class.outline.time_limits)
                try:
                    self._stack.enter_context(grader).outline  # noqa: B018 - raises where there is no sandbox
                    self._grader = grader
                except AutograderError as error:
                    self.why_not_run = str(error)
        return self._grader

    def _execute(self, draft: _Draft) -> None:
        """Add to a draft what takes running the student's code."""
        assert self._grader and draft.files is not None
        try:
            if self._wants_examples(draft):
                draft.examples = self._grader.counterexamples(draft.files, draft.result.questions)
            if _lacks_outputs(draft.work):
                draft.work, draft.has_run = self._grader.execute(draft.files), True
        except Exception as error:  # one notebook must not cost the others their pages
            self.why_not_run = f"{draft.grade.student}: {error}"

    def _questions(self, draft: _Draft) -> Iterator[QuestionView]:
        scheme, attempt = self._scheme, draft.grade.attempt
        checks = self._checks[attempt.outline] if attempt and attempt.outline else {}
        results = {question.name: question for question in draft.result.questions}
        shown_under: dict[Counterexample, str] = {}  # several test cells often check one function
        for grade in draft.grade.questions:
            name = grade.name
            reveal = not self._embargo and (self.reveal is True or name in (self.reveal or ()))
            rubric = scheme.rubrics.get(name, {})
            view = question_view(grade, scheme.questions[name], rubric, results.get(name), checks, reveal)
            if view.has_lost and draft.work:
                view.answer = answer_view(draft.work, name)
                for example in (draft.examples or {}).get(name, []):
                    if shown_under.setdefault(example, name) == name:
                        view.examples.append(example)
                    else:
                        view.example_under = shown_under[example]
            yield view

    def _page(self, draft: _Draft) -> bytes:
        grade, work = draft.grade, draft.work
        scheme, attempt = self._scheme, grade.attempt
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
            links=self._links,
            errors=draft.result.own_errors if draft.result.questions else [],
            is_early=self._embargo and any(question.status in LOST for question in draft.result.questions),
            questions=list(self._questions(draft)),
            notebooks=notebook_views(work, self._class.assignment.files) if work else {},
            outputs="fresh"
            if draft.has_run
            else "none"
            if _lacks_outputs(work)
            else "saved"
            if work and has_outputs(work)
            else "",
        ).encode()


def _lacks_outputs(work: Work | None) -> bool:
    """A program has none to show, so it is never run for them."""
    return work is not None and not has_outputs(work) and not all(notebook.is_module for notebook in work.notebooks)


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
    withheld: str = ""  # why they show no hidden cases or failing examples yet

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
    reveal: bool | str | Iterable[str] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Feedback:
    """Write `<student>/<name>.html` in `out`, by default the course's feedback/, for everyone or for `students`.

    `reveal` adds the hidden cases that failed, of every question or of those named, once nobody can still hand in.
    """
    path = Path(course, "feedback") if out is None else Path(out)
    only = None
    if asked := [students] if isinstance(students, str) else list(students):
        with Gradebook(course) as book:
            only = sorted(set(map(book.students.find, asked)))
    with (
        FeedbackPages(name, course=course, only=only, run=run, jobs=jobs, reveal=reveal) as pages,
        OutputFolder(path) as folder,
    ):
        if without := [student for student in only or () if student not in pages]:
            raise AutograderError(f"{without[0]} handed in nothing for {name}, so there is no feedback.")
        files = {student: page_name(name, student) for student in pages}
        folder.require_free(files.values())
        with Gradebook(course) as book, suppress(AutograderError):  # a read-only gradebook has nothing to undo
            remember_folder(book, path)
            if pages.reveal and not pages.withheld:
                remember_revealing(book, name)
        for done, (student, page) in enumerate(pages.stream(files), 1):
            folder.write(files[student], page)
            progress(done, len(files))
        return Feedback(path, files, pages.why_not_run, pages.withheld)
