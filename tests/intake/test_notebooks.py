import copy
import json

import pytest

from autograder.course.notebooks import MAX_CELLS, MAX_JSON_VALUES, read_notebook
from autograder.errors import AutograderError
from autograder.pysource import lexical
from tests.intake.course import cell, dumps


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_encodings(encoding):
    [read] = read_notebook(dumps([cell(["é = 1\r\n", "π"])]).decode().encode(encoding), "a")
    assert read.source == "é = 1\nπ"


@pytest.mark.parametrize("version", [2, 3])
def test_older_formats_as_nbformat_writes_them(version):
    nbformat = pytest.importorskip("nbformat")
    notebook = nbformat.v4.new_notebook()
    notebook.cells = [nbformat.v4.new_markdown_cell("Some\ntext"), nbformat.v4.new_code_cell("a = 1\n\nb = 2")]
    if version == 3:
        notebook.cells[0].source = "## Title"
        notebook.cells[1].outputs = [nbformat.v4.new_output("display_data", {"image/png": "AAAA"})]
    cells = read_notebook(nbformat.writes(copy.deepcopy(notebook), version).encode(), "a")
    assert [(each.kind, each.source) for each in cells] == [(each.cell_type, each.source) for each in notebook.cells]
    assert [o["data"] for o in cells[1].outputs] == [o["data"] for o in notebook.cells[1].outputs]


def test_half_a_surrogate_pair_is_replaced():
    [read] = read_notebook(json.dumps({"cells": [cell("\ud83d 😀")]}).encode(), "a")
    assert read.source == "? 😀"


def test_a_cut_at_any_byte_is_called_truncated():
    data = dumps([cell("é = 'a\\n\\0'\0", id="q", solution=True, points=1.5)])
    for length in range(1, len(data)):
        with pytest.raises(AutograderError, match="a.ipynb is truncated"):
            read_notebook(data[:length], "a.ipynb")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{"cells": [],\n "nbformat": 4,\n}\n', r"line 2 \(a comma with nothing after it"),
        ('{"cells": [{},]}', r"line 1 \(a comma with nothing after it"),
        ('{"cells": [{},\n\n], "metadata": {}}', r"line 1 \(a comma with nothing after it"),
        ('{"cells": []}\n}', "line 2"),
        ('{"cells": []},', "line 1"),
        ('{"cells": [}', "line 1"),
    ],
)
def test_a_slip_near_the_end_is_not_called_truncated(text, fault):
    with pytest.raises(AutograderError, match=f"is damaged at {fault}"):
        read_notebook(text.encode(), "a.ipynb")


FAULTS = {
    "is empty": b"\n",
    "is a web page": b"<!DOCTYPE html>",
    "is not a notebook": b"def f(): pass",
    "JSON but not a notebook": b'{"cells": 1}',
    "damaged at line 2": b'{"cells": [\n,], "metadata": {}}',
    "merge conflict": b'{"cells": [\n<<<<<<< HEAD\n',
    "nested too deeply": b'{"cells": ' + b"[" * 100_000,
    "not in UTF-8": dumps([cell("é")]).decode().encode("cp1252"),
    "20000 cells": b'{"cells": [' + b"{}," * MAX_CELLS + b"{}]}",
    "JSON values": b'{"cells": [' + b"0," * MAX_JSON_VALUES + b"0]}",
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_named(cause):
    with pytest.raises(AutograderError, match=cause):
        read_notebook(FAULTS[cause], "a.ipynb")


def test_statements_are_found_without_parsing():
    statements = [
        "x = [\n1,\n]\n",
        '\n# above\n@decorated\n@twice\ndef f():\n    """A (string\nat the margin"""\n# inside\n    return "#("\n',
        "if x:\n    pass\nelse:\n    y = 1 + \\\n2\n",
        "broken = 'open\n",
        "!ls",
    ]
    assert lexical.statements("".join(statements)) == statements


def test_names_are_found_without_parsing():
    source = "a, *b = c\nd: int = 1\ne == 2\nclass F: pass\n  g = 1\nimport h.i, j as k\nfrom l import (m,\n n as o)"
    assert lexical.bindings(source) == {"a", "b", "d", "F"}
    assert lexical.imports(source) == {"h", "k", "m", "o"}
    assert lexical.imported_modules(f"{source}\n  %run -i p.py") == {"h", "j", "l", "p"}
