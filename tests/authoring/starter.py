"""A new course to spoil, and its files."""

import json
from pathlib import Path

import autograder

PUBLIC, SECRET = "assignments/example/", "solutions/example/"
NOTEBOOK, SETTINGS, VISIBLE = (
    PUBLIC + name for name in ("example.ipynb", "assignment.toml", "test_example_visible.py")
)
REFERENCE, TESTS, MARKS = (SECRET + name for name in ("reference.py", "test_example.py", "equivalent.toml"))


def read(path):
    return Path(path).read_text()


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())


def swap(path, old, new):
    assert old in read(path)
    put(path, read(path).replace(old, new, 1))


def change_cell(id, **fields):
    notebook = json.loads(read(NOTEBOOK))
    next(cell for cell in notebook["cells"] if cell["id"] == id).update(fields)
    put(NOTEBOOK, json.dumps(notebook))


def validate(mutants=False):
    (report,) = autograder.validate(mutants=mutants)
    return report


def assert_said(texts, *expected):
    """Each of `expected` is the parts of one text, and no text is left over."""
    for parts in expected:
        assert any(all(part in text for part in parts) for text in texts), (parts, texts)
    assert len(texts) == len(expected), texts
