"""What reading a submission costs beside parsing its JSON, and how that grows with its size.

Run from the repository's root: python -m benchmarks.intake
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from autograder.course.model import Assignment, Role, Template, TemplateCell
from autograder.intake import read_work

Cells = list[dict[str, Any]]
QUESTIONS = (12, 120, 1200)  # of three cells each


def synthetic(questions: int) -> tuple[Assignment, Cells]:
    """An assignment in nbgrader's style, and an answered copy."""
    template, cells = [], []
    for n in range(questions):
        prompt = f"## Question {n}\n\n" + f"Write `f{n}`, which adds {n} to each of the values.\n" * 6
        answer = f"def f{n}(values):\n" + f"    values = [value + {n} for value in values]\n" * 6 + "    return values"
        test = f"assert f{n}([]) == []\nassert f{n}([0]) == [{6 * n}]"
        for name, role, kind, released, handed_in, marks in (
            (f"p{n}", Role.TEXT, "markdown", prompt, prompt, {"locked": True}),
            (f"a{n}", Role.ANSWER, "code", f"def f{n}(values):\n    pass", answer, {"solution": True}),
            (f"t{n}", Role.TEST, "code", test, test, {"grade": True}),
        ):
            template.append(TemplateCell(name, role, kind, released))
            metadata = {"nbgrader": {"grade_id": name} | marks}
            cells.append({"cell_type": kind, "metadata": metadata, "source": handed_in.splitlines(keepends=True)})
    return Assignment("ps1", "", (Template("ps1.ipynb", tuple(template)),), (), {}, {}, {}), cells


def stripped(cells: Cells) -> Cells:
    return [cell | {"metadata": {}} for cell in cells]


EDITS: dict[str, Callable[[Cells], Cells]] = {
    "intact": lambda cells: cells,
    "one added cell": lambda cells: [*cells, {"cell_type": "code", "source": "print(f0([1]))"}],
    "metadata stripped": stripped,
    "tests deleted": lambda cells: [cell for n, cell in enumerate(cells) if n % 3 != 2],
    "all answers in one cell": lambda cells: [
        {"cell_type": "code", "source": "\n".join("".join(cell["source"]) for cell in cells[1::3])}
    ],
    "stripped and reversed": lambda cells: stripped(cells)[::-1],
    "stripped and retyped": lambda cells: [
        cell | {"source": [*cell["source"], "\n# seen"]} for cell in stripped(cells)
    ],
}


def milliseconds(job: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return 1000 * min(times)


def main() -> None:
    print(f"{'CPU ms (times json.loads)':26}" + "".join(f"{f'{3 * n} cells':>20}" for n in QUESTIONS))
    sizes = [synthetic(questions) for questions in QUESTIONS]
    for name, edit in EDITS.items():
        print(f"{name:26}", end="")
        for assignment, cells in sizes:
            data, repeats = json.dumps({"cells": edit(cells)}, indent=1).encode(), max(3, 3000 // len(cells))
            cost = milliseconds(partial(read_work, assignment, {"ps1.ipynb": data}), repeats)
            print(f"{f'{cost:.2f} ({cost / milliseconds(partial(json.loads, data), repeats):.0f})':>20}", end="")
        print()


if __name__ == "__main__":
    main()
