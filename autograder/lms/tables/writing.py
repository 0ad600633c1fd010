"""Writing tables in which text stays text when a spreadsheet opens them."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path

from autograder.errors import AutograderError, WrongCall
from autograder.results import format_points

Value = str | Fraction | int | None
Rows = Iterable[Sequence[Value]]

_FORMULA_STARTS = ("=", "+", "-", "@")


def guard(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running the text. A lone dash is Moodle's "nothing", and is harmless."""
    return f"'{text}" if text.lstrip("' \t\r\n").startswith(_FORMULA_STARTS) and text != "-" else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and guard(text[1:]) == text else text


def table_bytes(rows: Rows, suffix: str = ".csv") -> bytes:
    """The first row is the header. A CSV file starts with the byte-order mark that Excel needs to show accents."""
    return xlsx_bytes(rows) if suffix.lower() == ".xlsx" else csv_bytes(rows, encoding="utf-8-sig")


def csv_bytes(
    rows: Rows, *, encoding: str = "utf-8", separator: str = ",", decimal: str = ".", quote_all: bool = False
) -> bytes:
    """Points are written with at most four decimals, and text that looks like a formula is guarded."""

    @cache  # a term's half a million points take few values
    def number(numerator: int, denominator: int) -> str:
        return format_points(Fraction(numerator, denominator)).replace(".", decimal)

    def text(value: Value) -> str | int | None:
        if isinstance(value, str):
            return guard(value)
        if value is None or isinstance(value, int):
            return value
        return number(*value.as_integer_ratio())

    out = io.TextIOWrapper(data := io.BytesIO(), encoding, newline="")
    writer = csv.writer(out, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows(map(text, row) for row in rows)
    out.flush()
    return data.getvalue()


def xlsx_bytes(rows: Rows) -> bytes:
    """A workbook of one sheet, in which points are numbers and all text stays text."""
    from xlsxwriter import Workbook

    out = io.BytesIO()
    with Workbook(out, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Grades")
        sheet.set_row(0, None, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 1)
        for line, row in enumerate(rows):
            if line >= sheet.xls_rowmax:
                raise AutograderError(f"A workbook holds at most {sheet.xls_rowmax:,} rows. Write a .csv file instead.")
            for column, value in enumerate(row):
                if isinstance(value, str):
                    if value:
                        sheet.write_string(line, column, value)
                elif value is not None:
                    sheet.write_number(line, column, float(round(value, 4)))
        sheet.autofit(400)
    return out.getvalue()


def sheet_suffix(out: str | Path | None) -> str:
    """The kind of table to write to `out`: .xlsx or .csv."""
    suffix = Path(out or "").suffix.lower()
    if suffix in (".xls", ".xlsm", ".ods", ".numbers", ".tsv"):
        raise WrongCall(f"{out}: autograder does not write {suffix} files. End the name in .csv or .xlsx.")
    return ".xlsx" if suffix == ".xlsx" else ".csv"
