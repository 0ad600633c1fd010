"""Small Otter masters and autograder zips, and students who start from their release."""

import json

from autograder.course import kind_of
from autograder.files import zip_bytes
from tests.grading.courses import NAME, cell, notebook, write

MASTER = f"{NAME}/{NAME}.ipynb"
OPENING = f'# Initialize Otter\nimport otter\ngrader = otter.Notebook("{NAME}.ipynb")'


def marker(text):
    return cell(f"# {text}", "raw")


def case(source, output="", **config):
    """A test cell with its saved output."""
    made = cell(source)
    if config:
        lines = "\n".join(f"{key}: {json.dumps(value)}" for key, value in config.items())
        made["source"] = f'""" # BEGIN TEST CONFIG\n{lines}\n""" # END TEST CONFIG\n{made["source"]}'
    result = {"output_type": "execute_result", "data": {"text/plain": output}, "metadata": {}, "execution_count": 1}
    return made | {"outputs": [result] if output else []}


def question(name, solution, *cases, kind="code", **config):
    settings = "".join(f"\n{key}: {json.dumps(value)}" for key, value in {"name": name, **config}.items())
    tests = [marker("BEGIN TESTS"), *cases, marker("END TESTS")] if cases else []
    return [
        marker(f"BEGIN QUESTION{settings}"),
        cell(f"Please answer the question {name} in the cell below.", "markdown"),
        *(marker("BEGIN SOLUTION"), cell(solution, kind), marker("END SOLUTION")),
        *tests,
        marker("END QUESTION"),
    ]


def write_master(course, cells, config="", files=None):
    write(course, {MASTER: notebook(marker(f"ASSIGNMENT CONFIG\n{config}"), *cells), **(files or {})})
    return course


def write_zip(path, tests, config=None, files=None):
    members = {f"tests/{name}.py": text for name, text in tests.items()} | {"run_otter.py": ""}
    members |= {f"files/{name}": text for name, text in (files or {}).items()}
    members["otter_config.json"] = json.dumps(config or {})
    write(path.parent, {path.name: zip_bytes({name: text.encode() for name, text in members.items()})})


def doctests(name, *cases, **settings):
    """A test file in the OK format."""
    return f"OK_FORMAT = True\ntest = { ({'name': name, 'suites': [{'cases': list(cases)}], **settings})!r}"


def released(course):
    return json.loads(kind_of(course, MASTER).release_files(MASTER)[f"{NAME}.ipynb"])


def student(course, answers, *more_cells):
    """The release, with these sources in its answer cells. None leaves one as it is."""
    work = released(course)
    marked = [each for each in work["cells"] if "otter_answer_cell" in each["metadata"].get("tags", ())]
    for each, source in zip(marked, answers, strict=False):
        each["source"] = each["source"] if source is None else source
    work["cells"] += [each | {"id": f"added-{number}"} for number, each in enumerate(more_cells)]
    return {f"{NAME}.ipynb": json.dumps(work).encode()}


def points(result):
    assert not result.problem
    return {each.name: "held" if each.status == "held" else each.points for each in result.questions}
