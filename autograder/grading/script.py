"""A student's notebook as the candidate runs it: its code cells, where the checks fall among them, and a plan."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from autograder.candidate.plan import CellMode, RunPlan, SourceCell
from autograder.course.answers import asked_functions
from autograder.course.model import Assignment, Role
from autograder.intake.model import Cell, Notebook, Work
from autograder.pysource import lexical

_UNTOUCHED = {Role.TRY_IT: CellMode.TRY_IT, Role.ANSWER: CellMode.STUB, Role.ADDED: CellMode.WRITTEN}


def plan_for(assignment: Assignment) -> RunPlan:
    """The part of the candidate's plan that is the same for every submission."""
    questions = [question for question in assignment.questions if not question.manual]
    plan = RunPlan(frozenset(name for each in questions for name in each.names), frozenset(asked_functions(assignment)))
    plan = replace(plan, reseeding=assignment.reseeding, has_less_memory=bool(assignment.usual_memory_mb))
    forbidden = [*assignment.settings.forbid, *(name for each in questions for name in each.rules.forbid)]
    if not forbidden:
        return plan
    # In a student's own folder the template is their notebook, and only a locked cell is surely not theirs.
    is_release = not assignment.reference
    cells = [cell for template in assignment.templates for cell in template.cells if cell.kind == "code"]
    given = [c.source for c in cells if c.role in (Role.GIVEN, Role.ANSWER) and (c.locked or not is_release)]
    given += [lexical.python_text(assignment.files.get(file, b"")) for file in assignment.editable]
    modules = {file for file in assignment.files if file.endswith(".py") and not is_release}
    return replace(
        plan,
        forbidden=tuple(dict.fromkeys(forbidden)),
        given_lines=frozenset(line.strip() for source in given for line in lexical.lines(source)),
        given_modules=frozenset(modules.difference(assignment.editable)),
    )


def sources_of(work: Work) -> list[str]:
    cells = (cell.source for notebook in work.notebooks for cell in notebook.cells if cell.kind == "code")
    return [*cells, *(data.decode(errors="replace") for name, data in work.files.items() if name.endswith(".py"))]


def gpu_names(sources: Iterable[str]) -> frozenset[str]:
    """The global names in a submission that depend on whether there is a GPU."""
    return lexical.built_on(lexical.ASKS_FOR_A_GPU, sources)


def for_work(plan: RunPlan, work: Work, handed_in: Iterable[str]) -> RunPlan:
    """The plan, with the part that is the same for each of one submission's notebooks."""
    sources = sources_of(work)
    return replace(
        plan,
        handed_in=tuple(handed_in),
        gpu_names=gpu_names(sources),
        has_foreign_paths=any(map(lexical.NAMES_OWN_MACHINE.search, sources)),
        calls_system=any("system(" in source for source in sources),
        has_moved=True,
    )


def _mode(cell: Cell) -> CellMode:
    return CellMode.WRITTEN if cell.edited else _UNTOUCHED.get(cell.role, CellMode.GIVEN)


class Script:
    """`overlay` is code that runs after the student's, before each check: a known mistake, for example.

    `in_place` are the questions whose checks run where their answers stand.
    """

    def __init__(self, notebook: Notebook, overlay: str = "", in_place: Collection[str] = ()) -> None:
        self.cells: list[SourceCell] = []
        self.positions: list[int | None] = []  # of each in the notebook
        self.tests: dict[str, int] = {}  # how many cells run before each test cell
        self._answers: dict[str, int] = {}  # and how many by the end of each answer that is tested in place
        answering = None  # the cells that a student adds below an answer are part of it
        for position, cell in enumerate(() if notebook.is_module else notebook.cells):
            if cell.role is not Role.ADDED or cell.question:
                self._end_answer(answering, overlay)
                answering = cell.question if cell.question in in_place else None
            if cell.role is Role.TEST:
                self._lay_over(overlay)
                self.tests[cell.template_id or ""] = len(self.cells)
            elif cell.is_run and cell.source.strip():
                self.cells.append((cell.source.encode(errors="replace").decode(), _mode(cell).value))
                self.positions.append(position)
        self._lay_over(overlay)
        self._end_answer(answering, overlay)

    def _end_answer(self, question: str | None, overlay: str) -> None:
        if question:
            self._lay_over(overlay)
            self._answers[question] = len(self.cells)

    @property
    def bound(self) -> set[str]:
        """The names that the text of its written and given cells binds."""
        cells = (source for source, mode in self.cells if mode in (CellMode.WRITTEN, CellMode.GIVEN))
        return {name for source in cells for name in lexical.bindings(source)}

    def end_of(self, question: str, needed: Collection[str]) -> int:
        """How many cells run before a check that stands below the question's answer, and needs these names bound."""
        end, unbound = self._answers.get(question, len(self.cells)), set(needed)
        for number, (source, mode) in enumerate(self.cells):
            is_run = mode in (CellMode.WRITTEN, CellMode.GIVEN) and self.positions[number] is not None
            if is_run and (bound := unbound.intersection(lexical.bindings(source))):
                end, unbound = max(end, number + 1), unbound - bound
        if unbound:  # it may yet be bound in a way that the text does not show
            return len(self.cells) if unbound - self._mentioned(end) else end
        return end + (self.positions[end : end + 1] == [None])

    def _mentioned(self, end: int) -> frozenset[str]:
        return lexical.words("\n".join(source for source, mode in self.cells[:end] if mode != CellMode.STUB))

    def _lay_over(self, overlay: str) -> None:
        if overlay and self.positions[-1:] != [None]:
            self.cells.append((overlay, CellMode.WRITTEN.value))
            self.positions.append(None)

    def place(self, cell: int) -> str:
        position = self.positions[cell] if 0 <= cell < len(self.positions) else None
        return "the code" if position is None else f"cell {position + 1}"
