"""Master notebooks as templates and questions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from textwrap import dedent

from autograder.course.model import Question, Role, Template, TemplateCell
from autograder.course.nbgrader import autotest
from autograder.course.nbgrader.config import NbgraderConfig
from autograder.course.nbgrader.masters import Master, MasterCell


def build_templates(masters: list[Master], config: NbgraderConfig) -> tuple[tuple[Template, ...], tuple[Question, ...]]:
    """Each graded cell is a question. An id that two notebooks share gets the notebook's name before it."""
    uses = Counter(cell.grade_id for master in masters for cell in master.cells if cell.is_graded)
    templates, questions = [], []
    for master in masters:
        names = [
            (cell.grade_id if uses[cell.grade_id] == 1 else f"{master.path.stem}/{cell.grade_id}")
            if cell.is_graded
            else None
            for cell in master.cells
        ]
        templates.append(_template(master, names, config))
        prose = ""
        for cell, name in zip(master.cells, names, strict=True):
            if name and cell.is_test:
                questions.append(Question(name, points=cell.points))
            elif name:
                questions.append(_manual_question(name, cell, prose, config))
            elif cell.raw.kind == "markdown":
                prose = cell.released(config)
    return tuple(templates), tuple(questions)


def _template(master: Master, names: list[str | None], config: NbgraderConfig) -> Template:
    cells, next_test = [], None
    rows = zip(master.cells, names, _identities(master), _whole_sources(master, config), strict=True)
    for cell, name, identity, whole in reversed(list(rows)):
        role = _role(cell, config)
        next_test = name if cell.is_test else next_test
        cells.append(
            TemplateCell(
                identity,
                role,
                cell.raw.kind,
                source=cell.released(config),
                master=whole,
                question=name or (next_test if role is Role.ANSWER and cell.raw.kind == "code" else None),
                locked=cell.is_locked,
                notebook_id=cell.raw.id,
            )
        )
    return Template(master.path.name, tuple(reversed(cells)))


def _whole_sources(master: Master, config: NbgraderConfig) -> Iterator[str]:
    """nbgrader also runs a read-only cell's hidden lines, where `enforce_metadata` is off. They join the next test."""
    set_up = ""
    for cell in master.cells:
        if cell.is_test:
            yield set_up + autotest.rewrite(cell, master, config)
            set_up = ""
            continue
        if cell.is_locked and cell.raw.kind == "code" and (lines := config.hidden_tests.content(cell.raw.source)):
            set_up += dedent(lines) + "\n"
        yield cell.raw.source


def _identities(master: Master) -> list[str]:
    """Copied cells and headers can repeat the notebook format's own ids."""
    uses = Counter(cell.grade_id or cell.raw.id for cell in master.cells)
    return [
        cell.grade_id or (cell.raw.id if cell.raw.id and uses[cell.raw.id] == 1 else _by_position(position, uses))
        for position, cell in enumerate(master.cells)
    ]


def _by_position(position: int, taken: Counter[str | None]) -> str:
    return f"cell-{position}" + "'" * (f"cell-{position}" in taken)


def _role(cell: MasterCell, config: NbgraderConfig) -> Role:
    if cell.is_test:
        return Role.TEST
    if cell.flag("solution"):
        return Role.ANSWER
    if cell.raw.kind != "code":
        return Role.TEXT
    if config.solution.begin in cell.raw.source and not cell.is_locked:  # with `enforce_metadata = False`
        return Role.ANSWER
    return Role.TRY_IT if config.skip_tag in cell.raw.tags else Role.GIVEN


def _manual_question(name: str, cell: MasterCell, prose: str, config: NbgraderConfig) -> Question:
    def markdown(source: str) -> str:
        return f"````python\n{source}\n````" if cell.raw.kind == "code" else source

    released = cell.released(config)
    if not cell.flag("solution"):
        prompt, answer = released, config.mark_scheme.content(cell.raw.source)
    else:
        is_stub = released.strip() in (config.code_stub, config.text_stub)
        prompt = prose if is_stub else f"{prose}\n\n{markdown(released)}".strip()
        answer = markdown(config.mark_scheme.unmark(config.solution.unmark(cell.raw.source)))
    return Question(name, manual=True, points=cell.points, prompt=prompt, model_answer=answer)
