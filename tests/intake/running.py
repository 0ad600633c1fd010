"""The plainest possible run of a `Work`, for tests whose own code is all that it holds."""

import sys
from contextlib import suppress
from types import ModuleType
from unittest.mock import patch

from autograder.course.model import Role
from tests.intake.course import TESTS


def failures(assignment, work):
    """The tests that fail, each run with its hidden part where its cell lies, or else at the end."""
    modules = {name[:-3]: ModuleType(name) for name in work.files if name.endswith(".py")}
    for name, module in modules.items():
        with suppress(Exception):
            exec(work.files[f"{name}.py"], vars(module))
    namespace, failed = {}, []

    def check(name, source):
        try:
            exec(source, namespace)
        except Exception:
            failed.append(name)

    with patch.dict(sys.modules, modules):
        for template, notebook in zip(assignment.templates, work.notebooks, strict=True):
            masters = {cell.id: cell.master for cell in template.cells}
            for cell in notebook.cells:
                if cell.role is Role.TEST:
                    check(cell.template_id, masters[cell.template_id])
                elif cell.kind == "code" and cell.role is not Role.TRY_IT:
                    with suppress(Exception):
                        exec(cell.source, namespace)
    if assignment.runner.has_reference_fixture:
        for name, (_, hidden) in TESTS.items():
            check(f"test_{name}", hidden)
    return failed


def written(work, question="why"):
    return "\n".join(c.source for n in work.notebooks for c in n.cells if c.question == question and c.edited)


def assert_well_formed(assignment, work):
    for template, notebook in zip(assignment.templates, work.notebooks, strict=True):
        tests = [(cell.id, cell.source, "code") for cell in template.cells if cell.role is Role.TEST]
        assert [(c.template_id, c.source, c.kind) for c in notebook.cells if c.role is Role.TEST] == tests
        givens = [cell.id for cell in template.cells if cell.role is Role.GIVEN]
        assert sorted(cell.template_id for cell in notebook.cells if cell.role is Role.GIVEN) == sorted(givens)
        released = {cell.id: cell.source for cell in template.cells}
        assert all(cell.source == released[cell.template_id] for cell in notebook.cells if not cell.edited)
