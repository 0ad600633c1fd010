"""A notebook's bytes as a list of cells, whatever wrote it. Every field may have any JSON shape."""

from __future__ import annotations

import json
import re
from typing import Any

from msgspec import Struct

from autograder.errors import AutograderError

ANSWER_TAG = "otter_answer_cell"
MAX_CELLS = 20_000
MAX_JSON_VALUES = 5_000_000  # each takes far more memory than its few bytes in the file

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_HALF_A_VALUE = re.compile(r"t(ru?)?|f(a(ls?)?)?|n(ul?)?|[-.]|[eE][-+]?|\\?u[0-9a-fA-F]{0,4}")


class RawCell(Struct):
    """A cell as the file has it, before it is matched to a template."""

    kind: str  # "code", "markdown" or "raw"
    source: str  # lines end in "\n"
    id: str | None = None  # the notebook format's own, or Colab's
    metadata: dict[str, Any] = {}
    outputs: list[dict[str, Any]] = []  # as in nbformat 4
    attachments: dict[str, Any] = {}

    @property
    def nbgrader(self) -> dict[str, Any]:
        return _mapping(self.metadata.get("nbgrader"))

    @property
    def tags(self) -> list[str]:
        return _items(self.metadata.get("tags"), str)

    @property
    def is_tagged_as_answer(self) -> bool:
        """As Otter tags the cells to fill in, without saying for which question."""
        return ANSWER_TAG in self.tags

    @property
    def is_skipped(self) -> bool:
        """Whether it is marked, in Otter's way, as a cell that grading does not run."""
        return "otter_ignore" in self.tags or bool(_mapping(self.metadata.get("otter")).get("ignore"))


def read_notebook(data: bytes, name: str) -> list[RawCell]:
    """The cells of a notebook in format 2, 3 or 4. `name` is for messages."""
    document = read_document(data, name)
    is_current = isinstance(document.get("cells"), list)
    sheets = [document] if is_current else _items(document["worksheets"], dict)
    cells = [cell for sheet in sheets for cell in _items(sheet.get("cells"), dict)]
    if len(cells) > MAX_CELLS:
        raise AutograderError(f"{name} has more than the limit of {MAX_CELLS} cells. Remove those that are not needed.")
    return [_cell(cell) for cell in (cells if is_current else _upgraded(document, name))]


def stamp_of(data: bytes, name: str) -> str:
    """The name of its assignment, where Otter has put that in the notebook's metadata."""
    if b"assignment_name" not in data:
        return ""
    otter = _mapping(_mapping(read_document(data, name).get("metadata")).get("otter"))
    return str(otter.get("assignment_name") or "")


def read_document(data: bytes, name: str) -> dict[str, Any]:
    """The notebook's whole JSON, for its own metadata."""
    if len(data) > MAX_JSON_VALUES and sum(map(data.count, (b",", b"[", b"{"))) > MAX_JSON_VALUES:
        raise AutograderError(f"{name} has more than the limit of {MAX_JSON_VALUES} JSON values. Clear its outputs.")
    try:
        text = data.decode(json.detect_encoding(data))
        document = json.loads(text, strict=False)
        if _ESCAPED_SURROGATE.search(text):  # half of a pair could not be stored or sent on
            document = json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise AutograderError(f"{name} {_fault(data, error)}. Save it again from Jupyter, as .ipynb.") from None
    if not isinstance(document, dict) or not any(isinstance(document.get(k), list) for k in ("cells", "worksheets")):
        raise AutograderError(f"{name} is JSON but not a notebook: it has no cells. Save it again from Jupyter.")
    return document


def _fault(data: bytes, error: Exception) -> str:
    """Why these bytes are not a notebook, as the rest of a sentence that begins with the file's name."""
    start = data[:200].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not start:
        return "is empty"
    if start.startswith(b"%PDF"):
        return "is a PDF, not a notebook"
    if start.startswith(b"<"):
        return "is a web page, not a notebook"
    if not start.lstrip(b"\xff\xfe\0").startswith(b"{"):
        return "is not a notebook"
    if b"\n<<<<<<< " in data:
        return "holds an unresolved git merge conflict"
    if isinstance(error, RecursionError):
        return "is nested too deeply to be a notebook"
    if isinstance(error, UnicodeDecodeError) and error.end < len(data):
        return f"is not in UTF-8, as notebooks must be (byte {error.start})"
    if isinstance(error, json.JSONDecodeError) and (rest := error.doc[error.pos :].strip("\0 \t\r\n")):
        before = error.doc[: error.pos].rstrip()
        if "trailing comma" in error.msg or (before.endswith(",") and rest[0] in "]}"):
            line = error.lineno if rest[0] == "," else before.count("\n") + 1
            return f"is damaged at line {line} (a comma with nothing after it)"
        if not (error.msg.startswith("Unterminated") or _HALF_A_VALUE.fullmatch(rest)):
            return f"is damaged at line {error.lineno} ({error.msg})"
    return "is truncated: it ends before the notebook does"


def _cell(cell: dict[str, Any]) -> RawCell:
    metadata = _mapping(cell.get("metadata"))
    kind = cell.get("cell_type")
    cell_id = cell.get("id") or metadata.get("id")
    return RawCell(
        kind if kind in ("code", "markdown") else "raw",
        _text(cell.get("source")),
        cell_id if isinstance(cell_id, str) else None,
        metadata,
        _items(cell.get("outputs"), dict),
        _mapping(cell.get("attachments")),
    )


def _upgraded(document: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """The cells of a notebook in format 2 or 3, as format 4 has them."""
    try:
        from nbformat import convert, reader

        cells = convert(reader.reads(json.dumps(document)), 4).cells
    except Exception:  # nbformat expects a well-formed notebook, and fails in many ways on any other
        raise AutograderError(
            f"{name} is in an old notebook format, and could not be converted. Save it again from Jupyter."
        ) from None
    return [{**cell, "id": None} for cell in cells]  # nbformat makes up ids at random


def _text(value: object) -> str:
    try:
        text = "".join(value) if isinstance(value, list) else value if isinstance(value, str) else ""
    except TypeError:
        text = "".join(_items(value, str))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: object, kind: type) -> list[Any]:
    return [item for item in value if isinstance(item, kind)] if value and isinstance(value, list) else []
