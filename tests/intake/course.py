"""One small assignment in both course formats, and the means to edit a student's copy of it."""

import copy
import io
import json
import zipfile

from autograder.course import load_assignment

SETUP = "import math\nRATE = 2\nDATA = [3, 1, 2]"
BRIDGE = "LARGE = [scale(value) for value in DATA]"
SCALE = "def scale(x):\n    factor = RATE\n    return x * factor"
NORM = "def norm(values):\n    return math.sqrt(sum(v * v for v in values))"
TOTAL = "total = sum(LARGE)"
WHY = "Because squares are never negative."
STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
ANSWERS = {"scale": SCALE, "norm": NORM, "total": TOTAL, "why": WHY}
POINTS = {"scale": 1, "norm": 2, "total": 4}
TESTS = {
    "scale": ("assert scale(1) == 2", "assert scale(21) == 42"),
    "norm": ("point = [3, 4]\nassert norm(point) == 5", "assert norm([5, 12]) == 13"),
    "total": ("assert total > 0", "assert total == 12"),
}
PYTEST = """import pytest

@pytest.mark.question("scale")
def test_scale(student):
    assert student.scale(21) == 42

@pytest.mark.question("norm")
@pytest.mark.points(2)
def test_norm(student):
    assert student.norm([5, 12]) == 13

@pytest.mark.question("total")
@pytest.mark.points(4)
def test_total(student):
    assert student.total == 12
"""


def cell(source, kind="code", id=None, **marks):
    made = {"cell_type": kind, "source": source, "metadata": {}}
    if id:
        made["id"] = f"id-{id}"
    if marks:
        flags = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
        made["metadata"]["nbgrader"] = flags | {"grade_id": id} | marks
    return made | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def dumps(cells, **fields):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    document = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document | fields, indent=1, ensure_ascii=False).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def _cells(nbgrader):
    def asked(name, prompt):
        head, _, body = ANSWERS[name].partition(":\n") if name != "total" else ("", "", TOTAL)
        indent = "    " * bool(head)
        if nbgrader:
            body = f"{indent}### BEGIN SOLUTION\n{body}\n{indent}### END SOLUTION"
        else:
            body = indent + STUB.replace("\n", f"\n{indent}") if head else "total = None"
        yield cell(prompt, "markdown", f"ask_{name}")
        yield cell(f"{head}:\n{body}" if head else body, id=name, solution=True)
        if nbgrader:
            test = "{}\n### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS".format(*TESTS[name])
            yield cell(test, id=f"test_{name}", grade=True, locked=True, points=POINTS[name])

    return [
        cell("# Vectors\n\nAnswer every question, then hand in this notebook.", "markdown", "intro"),
        cell(SETUP, id="setup", locked=True),
        *asked("scale", "## Scaling\n\nWrite `scale`, which multiplies by the rate."),
        cell(BRIDGE, id="bridge"),
        *asked("norm", "## Length\n\nWrite `norm`, the Euclidean length of a list."),
        *asked("total", "## Adding up\n\nSet `total` to the sum of the large values."),
        *([] if nbgrader else [cell("print(norm(DATA))", id="try") | {"metadata": {"tags": ["try-it"]}}]),
        cell("Why is the root in a length always real?", "markdown", "ask_why"),
        cell(WHY if nbgrader else "YOUR ANSWER HERE", "markdown", "why", solution=True, grade=True, points=3),
    ]


def build(folder, format):
    """Write the course and load its assignment."""
    if format == "nbgrader":
        files = {"source/ps1/ps1.ipynb": dumps(_cells(True)), "source/ps1/data/x.csv": b"1,2\n"}
        files["solutions/ps1/assignment.toml"] = b"time_limit = 1\n"
    else:
        files = {
            "assignments/ps1/ps1.ipynb": dumps(_cells(False)),
            "assignments/ps1/assignment.toml": b'title = "Vectors"\ntime_limit = 1\n',
            "assignments/ps1/data/x.csv": b"1,2\n",
            "solutions/ps1/reference.py": "\n\n".join(["import math", SCALE, NORM, TOTAL]).encode(),
            "solutions/ps1/test_ps1.py": PYTEST.encode(),
        }
    write(folder, files)
    return load_assignment(folder, "ps1")


def question(name, answer, test):
    return [
        cell(f"Work out the quantity that is called {name} here.", "markdown", f"ask_{name}"),
        cell(answer, id=name, solution=True),
        cell(test, id=f"test_{name}", grade=True, locked=True, points=1),
    ]


def nbgrader_assignment(folder, notebooks):
    """An assignment of the given master notebooks, each a list of cells."""
    masters = {name: dumps(cells) for name, cells in notebooks.items()}
    write(folder / "source" / "ps1", masters)
    return load_assignment(folder, "ps1")


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


class Copy:
    """A student's notebook. Edits name the template's cells, return the copy, and skip cells that this format lacks."""

    def __init__(self, assignment, answered=True, notebook="ps1.ipynb"):
        self.cells = json.loads(assignment.blank[notebook])["cells"]
        for each in self.cells:
            each["source"] = "".join(each["source"])
        self._named = {each["id"].removeprefix("id-"): each for each in self.cells}
        self._released = {name: each["source"] for name, each in self._named.items()}
        for name, source in ANSWERS.items() if answered else ():
            self.set(name, source)

    @property
    def names(self):
        return list(self._named)

    def _at(self, name):
        found = self._named.get(name) or self._named[name.removeprefix("test_")]
        return next(at for at, each in enumerate(self.cells) if each is found)

    def set(self, name, source):
        self._named.get(name, {})["source"] = source
        return self

    def append(self, name, text):
        return self.set(name, self._named.get(name, {}).get("source", "") + text)

    def reset(self, name):
        return self.set(name, self._released[name])

    def kind(self, name, kind):
        self._named.get(name, {})["cell_type"] = kind
        return self

    def add(self, after, source, kind="code"):
        self.cells.insert(self._at(after) + 1 if after else 0, cell(source, kind))
        return self

    def paste(self, name, source=None, after=None):
        """A copy with the same metadata, by default just below."""
        if name in self._named:
            twin = copy.deepcopy(self._named[name]) | {"id": f"copy-{len(self.cells)}"}
            twin["source"] = self._released[name] if source == "stub" else source or twin["source"]
            self.cells.insert(self._at(after or name) + 1, twin)
        return self

    def delete(self, *names):
        for name in names:
            if name in self._named:
                del self.cells[self._at(name)]
                del self._named[name]
        return self

    def move(self, name, after):
        if name in self._named and (after is None or self._at(after) != self._at(name)):
            moved = self.cells.pop(self._at(name))
            self.cells.insert(self._at(after) + 1 if after else 0, moved)
        return self

    def merge(self, name, other):
        return self.append(name, "\n\n" + self._named[other]["source"]).delete(other) if other in self._named else self

    def strip(self, *names):
        for each in [self._named[name] for name in names if name in self._named] if names else self.cells:
            each["metadata"] = {}
            each.pop("id", None)
        return self

    def data(self, **fields):
        return dumps(self.cells, **fields)

    def files(self, name="ps1.ipynb", **fields):
        return {name: self.data(**fields)}
