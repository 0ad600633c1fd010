"""Small nbgrader courses, written cell by cell."""

import json
from textwrap import dedent

AUTOTESTS = """
python3:
    setup: "import hashlib"
    hash: 'hashlib.md5(({{snippet}} + "{{salt}}").encode()).hexdigest()'
    dispatch: "type({{snippet}})"
    normalize: "str({{snippet}})"
    check: 'assert {{snippet}} == \"\"\"{{value}}\"\"\", "{{message}}"'
    success: "print('fine')"
    templates:
        default:
            - {test: "type({{snippet}})", fail: "{{snippet}} has another type"}
            - {test: "{{snippet}}", fail: "{{snippet}} has another value"}
        float:
            - {test: "round({{snippet}}, 1)", fail: "{{snippet}} is too far off"}
"""


def cell(source, kind="code", **marks):
    metadata = {"nbgrader": {"schema_version": 3, "grade": False, "solution": False, "locked": False} | marks}
    outputs = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "metadata": metadata if marks else {}, "source": dedent(source).strip("\n")} | outputs


def text(source):
    return cell(source, "markdown")


def given(source, id):
    return cell(source, locked=True, grade_id=id)


def answer(source, id):
    return cell(source, solution=True, grade_id=id)


def graded(source, id, points=1):
    return cell(source, grade=True, locked=True, grade_id=id, points=points)


def manual(source, id, points=1, kind="markdown"):
    return cell(source, kind, grade=True, solution=True, grade_id=id, points=points)


def task(source, id, points=1):
    return cell(source, "markdown", task=True, locked=True, grade_id=id, points=points)


def hidden(source):
    return f"### BEGIN HIDDEN TESTS\n{dedent(source).strip()}\n### END HIDDEN TESTS"


def notebook(cells, language="python"):
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python", "language": language}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def write_course(root, files, config=""):
    """A list of cells stands for a notebook."""
    for name, content in (files | ({"nbgrader_config.py": dedent(config)} if config else {})).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(notebook(content) if isinstance(content, list) else dedent(content))
    return root


def snapshot(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}
