"""A class's code for the similarity search, and its pairs for the page."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from markupsafe import Markup

from autograder.course.model import Assignment
from autograder.errors import AutograderError
from autograder.intake import find_submissions
from autograder.intake.model import Work
from autograder.reports.excerpts import own_cells
from autograder.reports.graded import GradedClass
from autograder.reports.render import code_lines
from autograder.reports.similarity import MAX_CODE, Author, SimilarityIndex

CONTEXT_LINES = 3


class Comparison:
    """The similar pairs in one graded class, and between it and the folders of `earlier` years."""

    def __init__(self, graded: GradedClass, earlier: Iterable[Path]) -> None:
        self._graded = graded
        self.unread: list[str] = []
        past = [author for folder in earlier for author in self._earlier(folder)]  # first, since it may refuse
        self.index = SimilarityIndex(chain(self._current(), past), _given_code(graded.assignment))
        self.earlier = len(past)
        self.pairs = self.index.pairs()

    def listing(self, author: Author, other: Author) -> tuple[int, Markup]:
        """How many lines `author` shares with `other`, and those lines, marked, with a few around them."""
        marked = self.index.matched_lines(author, other)
        shown = {line + offset for line in marked for offset in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
        parts = []
        for number, line in enumerate(code_lines(author.code)):
            if number in shown:
                parts.append(Markup('<{0} class="line">{1}</{0}>').format("mark" if number in marked else "span", line))
            elif number == 0 or number - 1 in shown:
                parts.append(Markup('<span class="line tok-c">⋯</span>'))
        return len(marked), Markup().join(parts)

    def _current(self) -> Iterator[Author]:
        graded = self._graded
        for (student, grade), files in zip(graded.grades.items(), graded.files(graded.grades), strict=True):
            if not (attempt := grade.attempt):
                continue
            if work := graded.read(files):
                team = grade.team.name if grade.team else attempt.group
                yield Author(student, _own_code(work), team=team and f"{team} {attempt.digest}")
            else:
                self.unread.append(student)

    def _earlier(self, folder: Path) -> Iterator[Author]:
        found = False
        for submission in find_submissions(folder, self._graded.name):
            name = (folder / submission.student).as_posix()
            if work := self._graded.read(None if submission.problem else submission.files):
                found = True
                yield Author(name, _own_code(work), earlier=True)
            else:
                self.unread.append(name)
        if not found:
            raise AutograderError(
                f"{folder} holds no submissions to {self._graded.name}. Name a folder like submitted/."
            )


def _own_code(work: Work) -> str:
    shown = {notebook.name for notebook in work.notebooks if notebook.is_module}
    others = {name: data for name, data in work.files.items() if name not in shown}
    return "\n\n".join([*(cell.source.strip("\n") for cell in own_cells(work)), *_modules(others)])[:MAX_CODE]


def _given_code(assignment: Assignment) -> str:
    cells = (cell.source for template in assignment.templates for cell in template.cells if cell.kind == "code")
    return "\n\n".join([*cells, *_modules(assignment.files)])


def _modules(files: dict[str, bytes]) -> Iterator[str]:
    return (data[:MAX_CODE].decode(errors="replace") for name, data in files.items() if name.endswith(".py"))
