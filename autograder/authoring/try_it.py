"""Grading skips the try-it cells, so nothing else would notice one that fails beside right answers."""

from __future__ import annotations

import json
from collections.abc import Iterator

from autograder.authoring.places import Places
from autograder.course.findings import Finding, warning
from autograder.course.model import Assignment, Files, Role
from autograder.grading.grader import Grader


def try_it_findings(grader: Grader, places: Places) -> Iterator[Finding]:
    """Warnings, since a cell may show an error on purpose."""
    cells = (cell for template in grader.assignment.templates for cell in template.cells)
    if not places.kind.every_cell_must_run or not any(cell.role is Role.TRY_IT for cell in cells):
        return
    template = grader.assignment.templates[0]
    place = dict(zip((cell.id for cell in template.cells), places.cells[template.name], strict=True))
    for cell in grader.execute(_answered(grader.assignment)).notebooks[0].cells:
        for output in cell.outputs if cell.role is Role.TRY_IT else ():
            if output.get("ename") == "KeyboardInterrupt":  # slower than grading allows; later cells may need it
                return
            if cell.template_id and output.get("output_type") == "error":
                error = f"{output['ename']}: {output['evalue']}"
                yield warning(place[cell.template_id], f"this try-it cell fails beside the reference. {error}")


def _answered(assignment: Assignment) -> Files:
    """The template, with a reference script below each stub, so that every try-it cell runs in its own place."""
    (name, reference), *solved = assignment.reference.items()
    if name.endswith(".ipynb"):
        return assignment.reference
    template, code = assignment.templates[0], reference.decode("utf-8-sig", errors="replace")
    cells = [
        {
            "cell_type": cell.kind,
            "metadata": {"nbgrader": {"grade_id": cell.id}},
            "source": f"{cell.source}\n{code}" if cell.role is Role.ANSWER and cell.kind == "code" else cell.source,
        }
        for cell in template.cells
    ]
    return {template.name: json.dumps({"cells": cells}).encode(), **dict(solved)}
