"""Tables as people save them: CSV in any encoding and with any usual separator, and workbooks."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from pathlib import Path

from autograder.errors import AutograderError, joined
from autograder.files import decode_text
from autograder.gradebook.numbers import parse_number
from autograder.lms.tables.writing import unguard

MAX_MB = 50
MAX_UNPACKED_MB = 200
HEADER_SEARCH_ROWS = 30
_SEPARATORS = ",;\t:|"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f"))
# What a failed formula leaves, in a workbook or in a CSV file saved from one. A German or French Excel translates some.
_SPREADSHEET_ERROR = re.compile(
    r"#(?:[^\W\d]+(?:/0)?[!?]|N/[ADB]|NV|GETTING_DATA)|#¡[^\W\d]+(?:/0)?!|#¿\w+\?|Err:\d{3}"
)

Columns = Mapping[str, Iterable[str]]
_Records = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Row:
    """One line of a table. `row["email"]` is that field's cell, or empty if the table has no such column."""

    line: int
    cells: list[str]
    table: Table = field(repr=False, compare=False)

    def __getitem__(self, name: str) -> str:
        if (position := self.table.positions.get(name)) is None:
            return ""
        if _SPREADSHEET_ERROR.fullmatch(cell := self.cells[position]):
            problem = f"{self.table.header[position]} shows the spreadsheet error {cell}. Correct or empty that cell."
            raise self.table.error(self, problem)
        return cell


@dataclass
class Table:
    """The rows below a header, with every cell as text."""

    name: str  # of the file, for messages
    header: list[str]
    positions: dict[str, int]  # of the fields that the header has
    separator: str = ","
    rows: list[Row] = field(default_factory=list)

    def number(self, row: Row, name: str) -> Fraction | None:
        """The cell as an exact number, or None if it is empty."""
        if not row[name]:
            return None
        try:
            return parse_number(row[name], thousands="." if self.separator == ";" else ",")
        except ValueError as error:
            raise self.error(row, f"{self.header[self.positions[name]]} is {row[name][:40]!r}, {error}") from None

    def error(self, row: Row, problem: str) -> AutograderError:
        return AutograderError(f"{self.name}, line {row.line}: {problem}")


def squash(text: str) -> str:
    """Only the letters and digits, without case or accents: what stays the same however a label is typed."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read((MAX_MB << 20) + 1)
    except OSError as error:
        raise AutograderError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_MB << 20:
        raise AutograderError(f"{path} is over {MAX_MB} MB, the limit for a table. Is it the right file?")
    return data


def parse_table(
    data: bytes, name: str, columns: Columns, enough: Callable[[Collection[str]], bool], wanted: str
) -> Table:
    """Read a CSV file or a workbook.

    `columns` gives the headers that each field may have, the best first; the field's own name also counts. The header
    row is the one that names the most fields, which also settles the separator or the sheet. `enough` says whether
    a row names the fields that are needed, and `wanted` describes those fields for the error if no row does.
    """
    spellings = {key: [squash(label) for label in (*labels, key)] for key, labels in columns.items()}
    workbook = data.startswith(_WORKBOOK_MAGIC)
    text = "" if workbook else _text(data, name)
    readings = _sheets(data, name) if workbook else {mark: _records(text, mark) for mark in _SEPARATORS}
    headers = []
    first_rows = []
    for reading, records in readings.items():
        top = list(islice(records, HEADER_SEARCH_ROWS))
        first_rows += [cells for _, cells in top[:1]]
        found = [(line, cells, at) for line, cells in top if enough(at := _positions(cells, spellings))]
        if found:
            line, cells, positions = max(found, key=lambda header: len(header[2]))
            headers.append((reading, cells, positions, [record for record in top if record[0] > line]))
    if not first_rows:
        raise AutograderError(f"{name} is empty. Download or save it again.")
    if not headers:
        widest = max(first_rows, key=len)
        seen = ", ".join(widest).strip(", ")[:120]
        raise AutograderError(
            joined(f"{name} has no header row with ", wanted, f". Its first row reads {seen!r}.", separator="")
        )
    reading, header, positions, top = max(headers, key=lambda header: len(header[2]))
    if workbook and len(rivals := [sheet for sheet, _, at, _ in headers if len(at) == len(positions)]) > 1:
        raise AutograderError(
            f"{name} has a table on each of the sheets {', '.join(rivals)}. Save the right one alone."
        )
    table = Table(name, header, positions, "," if workbook else reading)
    labels = [squash(label) for label in header]
    if twice := [header[at] for at in positions.values() if labels.count(labels[at]) > 1]:
        raise AutograderError(f"{name} has two columns called {twice[0]!r}. Remove or rename one.")
    for line, cells in (*top, *readings[reading]):
        row = Row(line, cells + [""] * (len(header) - len(cells)), table)
        if not cells:
            raise table.error(row, "a quotation mark is out of place or never closed. Mend it and try again.")
        if any(cells[len(header) :]):
            raise table.error(
                row, f"there are more cells than columns. Put quotes round a value that holds {reading!r}."
            )
        if cells != header:  # it recurs where two lists were pasted together
            table.rows.append(row)
    return table


def _positions(cells: list[str], spellings: Mapping[str, list[str]]) -> dict[str, int]:
    labels = {squash(cell[:200]): position for position, cell in enumerate(cells)}
    found = {key: [labels[label] for label in options if label in labels] for key, options in spellings.items()}
    return {key: positions[0] for key, positions in found.items() if positions}


def _text(data: bytes, name: str) -> str:
    if (text := decode_text(data)) is None:
        raise AutograderError(f"{name} is neither text nor a workbook. Save it as CSV or .xlsx.")
    return text


def _records(text: str, separator: str) -> _Records:
    """The rows that hold something. A last row without cells stands for broken quoting."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            if any(cells := [unguard(_clean(cell)) for cell in record]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        yield line, []


def _sheets(data: bytes, name: str) -> dict[str, _Records]:
    """The rows of each visible sheet of a workbook."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MB << 20:
                    raise AutograderError(f"{name} unpacks to over {MAX_UNPACKED_MB} MB, the limit for a workbook.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            sheet.name: _sheet_records(
                book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                    skip_empty_area=False, preserve_errors=True
                )
            )
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise AutograderError(
            f"{name} is not a workbook that can be read ({error}). Save it as CSV or .xlsx."
        ) from error


def _sheet_records(rows: Iterable[Iterable[object]]) -> _Records:
    """The rows that hold something, with their line numbers and every cell as text."""
    from python_calamine import CellError

    def text(value: object) -> str:
        if isinstance(value, CellError):
            return value.value if _SPREADSHEET_ERROR.fullmatch(value.value) else "#ERROR!"
        return f"{value:.15g}" if isinstance(value, float) else _clean(str(value))

    for line, row in enumerate(rows, 1):
        if any(cells := list(map(text, row))):
            yield line, cells


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.translate(_INVISIBLE)).replace("\xa0", " ").strip()
