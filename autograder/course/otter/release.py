"""The students' copy of an Otter assignment. Its public tests lie in the notebook's metadata, for `grader.check`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from autograder.course.markers import line_like
from autograder.course.model import Files, Role
from autograder.course.otter.cases import OtterCase, OtterQuestion
from autograder.course.otter.handout import OtterNotebook, cell_json, notebook_bytes
from autograder.course.otter.load import Source

_LEFT_IN = re.compile(r"(?im)^.*(#\s*solution(\s+no\s+prompt)?\s*$|^##?\s*(hidden\s*)test).*")


def student_files(source: Source) -> Files:
    handout, cells = source.handout, list[dict[str, Any]]()
    for id, cell in zip(handout.ids(), handout.cells, strict=True):
        if cell.is_handed_out:
            cells.append(cell_json(cell.raw, cell.raw.source) | {"id": re.sub(r"[^\w-]", "-", id, flags=re.ASCII)})
        elif cells:  # so that Otter, too, would run these tests here
            earlier = cells[-1]["metadata"].get("otter", {}).get("tests", [])
            cells[-1]["metadata"] = cells[-1]["metadata"] | {"otter": {"tests": [*earlier, cell.question]}}
    tested = [question for question in handout.questions if question.cases]
    are_doctests = not any(case.function for question in tested for case in question.cases)
    tests = {each.name: _doctests(each) if are_doctests else _functions(each) for each in tested}
    name = {"assignment_name": source.config.assignment_name} if source.config.assignment_name else {}
    return source.files | {
        handout.name: notebook_bytes(cells, {"otter": {"OK_FORMAT": are_doctests, "tests": tests} | name})
    }


def _public(question: OtterQuestion) -> Iterator[tuple[OtterCase, dict[str, Any]]]:
    for case, points in zip(question.cases, question.case_points(), strict=True):
        if not case.hidden:
            messages = {key: text for key in ("success_message", "failure_message") if (text := getattr(case, key))}
            yield case, {"hidden": False, "points": float(points), **messages}


def _doctests(question: OtterQuestion) -> dict[str, Any]:
    cases = [{"code": case.code, **options} for case, options in _public(question)]
    return {"name": question.name, "points": None, "suites": [{"type": "doctest", "cases": cases}]}


def _functions(question: OtterQuestion) -> str:
    parts = [f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {question.name!r}"]
    for case, options in _public(question):
        parts.append(f"{case.code}\n{case.function} = test_case(**{options!r})({case.function})")
    return "\n\n".join(parts)


def release_faults(handout: OtterNotebook) -> Iterator[str]:
    """Each marker that Otter would not act on, so that students would get what it should hide."""
    for cell in handout.cells:
        if cell.role is Role.TEST or cell.raw.kind != "code":
            continue
        left_in = _LEFT_IN.search(cell.raw.source)
        line = left_in[0].strip() if left_in and left_in[0].strip("# \t").lower() != "solution" else None
        if line := line or line_like(["BEGIN SOLUTION", "END SOLUTION"], cell.raw.source, "code"):
            yield (
                f"{cell.place}: students would get {line!r}. Write the marker as Otter spells it, and put the cell "
                "between the raw cells that begin and end a solution or tests."
            )
