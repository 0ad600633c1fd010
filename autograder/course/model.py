"""One model for every kind of assignment. It holds bytes, not paths, so it can be sent to another machine."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from fnmatch import fnmatchcase
from fractions import Fraction
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from autograder.candidate.plan import Reseeding
from autograder.pysource.lexical import bindings, is_stub, python_text

Files = dict[str, bytes]  # by relative POSIX path
Positive = Annotated[float, Meta(gt=0)]


def dotted_name(path: str) -> str:
    """The name under which a `.py` file is imported, from the folder that its path starts in."""
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def is_test_module(path: str, *, for_unittest: bool = True) -> bool:
    """Whether a file is named as pytest, or else unittest, names its tests."""
    patterns = ("test_*.py", "*_test.py", *(("test.py", "tests.py", "test[A-Z0-9]*.py") if for_unittest else ()))
    return any(fnmatchcase(path.rpartition("/")[2], pattern) for pattern in patterns)


class Role(StrEnum):
    """What a cell is for."""

    TEXT = "text"  # prose, a task's statement too
    GIVEN = "given"  # code that the instructor supplies
    ANSWER = "answer"  # where the student answers, in code or in prose
    TEST = "test"  # an nbgrader test cell, or the place where a question's cases run
    TRY_IT = "try-it"  # for the student's own use; grading skips it
    ADDED = "added"  # a student's cell with no counterpart in the template


class TemplateCell(Struct, frozen=True):
    """One cell of the notebook that students get."""

    id: str  # unique in its notebook: the grade_id, else the notebook's cell id, else "cell-<position>"
    role: Role
    kind: str  # "code", "markdown" or "raw"
    source: str  # as released
    master: str = ""  # nbgrader courses, every cell: with its solution and hidden tests
    question: str | None = None  # the question that it answers, tests or sets
    locked: bool = False
    notebook_id: str | None = None  # the notebook format's own cell id

    @property
    def full_source(self) -> str:
        """With its solution and hidden tests, where the instructor wrote those into the cell."""
        return self.master or self.source

    @property
    def is_unfinished(self) -> bool:
        """Whether the released cell plainly leaves something out, so that its lines are meant for students."""
        return self.master != self.source if self.master else is_stub(self.source)


class Template(Struct, frozen=True):
    """A notebook that students get."""

    name: str  # the notebook's file name
    cells: tuple[TemplateCell, ...]
    earlier: tuple[tuple[TemplateCell, ...], ...] = ()  # the cells of each earlier release that differs
    stamp: str = ""  # the assignment's name in the notebook's metadata; a notebook with another one is not this
    is_free_form: bool = False  # we never saw the notebook, so `cells` are only its tests, and any cells may answer


class Case(Struct, frozen=True):
    """One of several checks that run at a test cell: a doctest, or the function that `function` names in `code`."""

    id: str
    question: str
    cell: str  # the id of that test cell
    points: Fraction
    description: str
    code: str
    function: str = ""
    hidden: bool = False
    advice: str = ""  # the author's words for a student who fails it
    praise: str = ""  # and for one who passes it


class RubricItem(Struct, frozen=True, forbid_unknown_fields=True):
    """One remark that a marker can give a written answer, with the points that it adds or takes."""

    text: str
    points: Fraction


class Rules(Struct, frozen=True, forbid_unknown_fields=True):
    """What an instructor sets for one question."""

    forbid: tuple[str, ...] = ()  # dotted names of modules or functions
    all_or_nothing: bool = False
    bonus: bool = False
    time_limit: Positive | None = None


class Question(Struct, frozen=True):
    """What is scored as one: by its checks, or by hand if it is `manual`."""

    name: str
    manual: bool = False
    points: Fraction | None = None  # None where pytest's marks give the points
    rules: Rules = Rules()
    prompt: str = ""  # manual questions, in Markdown
    model_answer: str = ""
    rubric: tuple[RubricItem, ...] = ()
    names: tuple[str, ...] = ()  # the global names that answer it


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """What an instructor sets for a whole assignment, in assignment.toml."""

    time_limit: Positive | None = None  # CPU seconds for a cell or check; None derives it from the reference
    memory_mb: Positive = 2048
    disk_mb: Positive = 256
    processes: Annotated[int, Meta(ge=1)] = 64  # threads count too
    forbid: tuple[str, ...] = ()  # for every question
    preload: tuple[str, ...] = ()  # modules that students are likely to import, beyond what the reference does
    charge_slips_once: bool = True
    unsealed: tuple[str, ...] = ()  # questions or checks that may run beside the student's code
    hand_in: tuple[str, ...] = ()  # files that students hand in, beyond those that have a starter and a solved version


class Variant(Struct, frozen=True):
    """A known wrong or right answer. A `.py` file runs on top of the reference; a notebook stands alone."""

    name: str  # the file name
    content: bytes
    hint: str = ""
    questions: tuple[str, ...] = ()  # those that it redefines
    files: Files = {}  # in place of `content`: the files that replace the reference's


class Runner(Struct, frozen=True):
    """How an assignment's tests are run."""

    suite: str  # the examiner's class that collects and runs them
    has_reference_fixture: bool = False  # tests may call the reference solution, so the examiner runs that too
    works_among_hidden_files: bool = False  # hidden files lie in the tests' working folder, not in one of their own
    tests_are_cells: bool = False  # they run among the notebook's cells, and read and bind its names
    tests_name_questions: bool = False  # collecting the tests settles which questions there are
    imports_the_work: bool = False  # tests import the student's modules, so they are collected beside the solved ones


PYTEST = Runner("autograder.examiner.pytests.suite:PytestSuite", has_reference_fixture=True)
TEST_CELLS = Runner("autograder.examiner.cells.suite:CellSuite", works_among_hidden_files=True, tests_are_cells=True)
OTTER_CASES = Runner("autograder.examiner.otter.suite:OtterSuite", works_among_hidden_files=True, tests_are_cells=True)
PROGRAM = Runner(
    "autograder.examiner.programs.suite:ProgramSuite",
    works_among_hidden_files=True,
    tests_name_questions=True,
    imports_the_work=True,
)


class Assignment(Struct, frozen=True):
    """All that is needed to grade one assignment, whatever its kind."""

    name: str
    title: str
    templates: tuple[Template, ...]
    questions: tuple[Question, ...]
    files: Files  # lie beside the student's code while it runs: data, local modules. Never a secret.
    reference: Files  # a submission that earns full marks; empty in a release
    blank: Files  # the untouched release, as a submission
    hidden_tests: Files = {}  # pytest files and hidden data; an nbgrader course has TEST cells instead
    visible_tests: Files = {}
    settings: Settings = Settings()
    editable: tuple[str, ...] = ()  # the files to hand in; the student's own copy replaces any in `files`
    mistakes: tuple[Variant, ...] = ()
    alternatives: tuple[Variant, ...] = ()
    secret_paths: tuple[str, ...] = ()  # where it came from: the sandbox must prove that it cannot read them
    withheld: tuple[bytes, ...] = ()  # SHA-1 of each file that we keep back, and nbgrader may have handed out
    neighbours: dict[str, str] = {}  # the released text of the course's other notebooks, by "assignment/notebook"
    other_names: tuple[str, ...] = ()  # of the course's other assignments
    runner: Runner = PYTEST
    earlier_starters: dict[str, tuple[str, ...]] = {}  # each editable file's text in the releases that differ
    # In a release, which has no reference: for each test cell, the `CheckPolicy.ending` that the reference's run found.
    endings: dict[str, str] = {}
    has_unknown_releases: bool = False  # another tool releases it, so students may have a version that we never saw
    cases: tuple[Case, ...] = ()  # where a test cell is not itself the check
    reseeding: Reseeding | None = None
    pass_share: Fraction | None = None  # if set, the tests earn all their points from this share on, and else none
    remarks: tuple[str, ...] = ()  # what the instructor should know about how it is graded
    usual_memory_mb: float | None = None  # the setting `memory_mb`, where it had to be lowered to fit a container

    @property
    def has_visible_tests(self) -> bool:
        """Whether `check` has anything to run."""
        if self.cases:
            return not all(case.hidden for case in self.cases)
        return bool(self.visible_tests) or any(c.role is Role.TEST for each in self.templates for c in each.cells)

    @property
    def hidden_data(self) -> Files:
        """The hidden files that lie beside the assignment's own, wherever tests run."""
        return self.hidden_tests if self.runner.works_among_hidden_files else {}

    def submission_of(self, variant: Variant) -> tuple[Files, str]:
        """The files that stand for a known answer, and the code to run on top of them."""
        if variant.files:
            return self.reference | variant.files, ""
        if variant.name.endswith(".py") and self.runner.imports_the_work:
            return self.reference | self._laid_over(variant), ""
        if variant.name.endswith(".py"):
            return self.reference, variant.content.decode("utf-8-sig", errors="replace")
        return {variant.name: variant.content}, ""

    def _laid_over(self, variant: Variant) -> Files:
        """The solved module of its name replaced, or else the one with most of its names, with it added at the end."""
        modules = {path: python_text(data) for path, data in self.reference.items() if path.endswith(".py")}
        if variant.name in modules or not modules:
            return {variant.name: variant.content}
        text = python_text(variant.content)
        best = max(modules, key=lambda path: len(bindings(modules[path]) & bindings(text)))
        return {best: f"{modules[best]}\n\n{text}".encode()}

    def with_questions(self, collected: Iterable[str]) -> Assignment:
        """With the questions that its collected tests belong to, where it is the tests that name them."""
        if not self.runner.tests_name_questions:
            return self
        known = {question.name: question for question in self.questions}
        return replace(self, questions=tuple(known.get(name, Question(name)) for name in dict.fromkeys(collected)))

    def without_hidden_tests(self) -> Assignment:
        templates = (replace(t, cells=tuple(replace(c, master="") for c in t.cells)) for t in self.templates)
        cases = tuple(case for case in self.cases if not case.hidden)
        return replace(self, templates=tuple(templates), hidden_tests={}, cases=cases)
