"""Answers that are variables. Later cells may change or reuse one, so it is tested where it stands in the notebook."""

from __future__ import annotations

from autograder.course.model import Assignment, Role
from autograder.intake.model import Notebook
from autograder.pysource import lexical
from autograder.pysource.statements import statements

Variables = dict[str, frozenset[str]]  # by question


def variable_answers(assignment: Assignment, reference: Notebook) -> Variables:
    """The questions to test in place, with their variables. A test cell has its own place, and needs none of this."""
    cells = [cell for cell in reference.cells if cell.kind == "code" and cell.role is not Role.TRY_IT]
    if reference.is_module or any(cell.role is Role.TEST for cell in cells):
        return {}
    written = "\n".join(cell.source for cell in cells if cell.edited)
    functions, assigned, found = lexical.definitions(written), lexical.assignments(written), {}
    for question in (each for each in assignment.questions if not each.manual):
        names = set(question.names) & (functions | assigned)
        if not (names or reference.is_script):  # its stub does not name them
            names = lexical.bindings("\n".join(cell.source for cell in cells if cell.question == question.name))
        if names and names.isdisjoint(functions):
            found[question.name] = frozenset(names)
    if not reference.is_script:
        return found
    # A script has no cells to show where an answer ends, so its last value must be the only one that it has.
    code = [each for cell in cells if cell.edited or cell.role is Role.GIVEN for each in statements(cell.source)]
    settled: Variables = {}
    for name, own in found.items():
        others = {each for question in assignment.questions if question.name != name for each in question.names}
        touching = [at for at, each in enumerate(code) if any((f.binds | f.changes) & own for f in each.flows)]
        if touching and code[touching[-1]].binds & own:
            between = code[touching[0] : touching[-1]]
            settled |= {} if any(each.binds & others for each in between) else {name: own}
    return settled
