import io
import random
import re
from fractions import Fraction

import pytest
import xlsxwriter

from autograder.errors import AutograderError
from autograder.lms.tables import reading
from autograder.lms.tables.writing import table_bytes

COLUMNS = {"student": ["Student ID"], "name": [], "points": ["Mark"]}
WANTED = "the columns student, points"
CLEAN = "student,name,points\n007,François Lefèvre,7.5\nb2,João Conceição,\n"
EXPECTED = [("007", "François Lefèvre", Fraction(15, 2)), ("b2", "João Conceição", None)]


@pytest.fixture
def read(tmp_path):
    def read(data):
        (path := tmp_path / "marks").write_bytes(data if isinstance(data, bytes) else data.encode())
        table = reading.parse_table(
            reading.read_bytes(path), str(path), COLUMNS, {"student", "points"}.issubset, WANTED
        )
        return [(row["student"], row["name"], table.number(row, "points")) for row in table.rows]

    return read


def workbook(**sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line + 2, 1, row)
    return out.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\r\n,,,\r\n"),
        CLEAN.replace("ç", "c\u0327").replace(" ", "\xa0"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Marks, week 2\nStudent,all\n\n" + CLEAN,
        CLEAN.replace("student,name,points", "STUDENT_ID ,Name,mark"),
        CLEAN.replace("b2", "student,name,points\nb2"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, data):
    assert read(data) == EXPECTED


def test_a_workbook_is_found_on_any_sheet_and_its_numbers_are_text(read):
    rows = [["Marks"], ["student", "name", "points"], [2045871, "Wei", 0.1 + 0.2]]
    assert read(workbook(Notes=[["hello"]], Marks=rows)) == [("2045871", "Wei", Fraction(3, 10))]
    with pytest.raises(AutograderError, match="sheets A, B"):
        read(workbook(A=rows, B=rows))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "is empty"),
        ("who,what\na,1\n", "no header row with the columns student, points.*who, what"),
        ("student,points\na,7,5\n", "line 2: there are more cells"),
        ('student,points\na,1\n"b,2\nc,3\n', "line 3: a quotation mark"),
        ("student,points,points\na,1,2\n", "two columns called 'points'"),
        ('student,points\na,"1,250"\n', "line 2: .*decimal or thousands"),
        ("student;points\na;1.250\n", "decimal or thousands"),
        ("student,points\n\na,nan\n", "line 3: points is 'nan', which is not a number"),
        (b"PK\x03\x04 cut short", "not a workbook"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, data, cause):
    with pytest.raises(AutograderError, match=cause):
        read(data)


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_MB", 1)
    with pytest.raises(AutograderError, match="over 1 MB"):
        read(CLEAN * 30_000)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_any_text_and_number_survives_writing_and_reading(read, suffix):
    rng = random.Random(0)
    texts = ["".join(rng.choices("=+-@'\",;\n é0", k=rng.randint(0, 5))).strip() for _ in range(300)]
    rows = [(f"{n:04}", text, Fraction(rng.randint(-99, 99), 8)) for n, text in enumerate(texts)]
    assert read(table_bytes([list(COLUMNS), *rows], suffix)) == rows


def test_a_formula_is_written_as_text_and_a_negative_number_is_not():
    assert table_bytes([["=1+1", " @x", Fraction(-1, 2), None]]).decode("utf-8-sig") == "'=1+1,' @x,-0.5,\r\n"


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#NAME?", "#REF!", "#VALUE!"])
def test_a_spreadsheets_error_is_neither_empty_nor_text(read, error):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["student", "points"])
        sheet.write(1, 0, "a")
        sheet.write_formula(1, 1, "=X1", value=error)
    for data in (out.getvalue(), f"student,points\n{error},1\n"):
        with pytest.raises(AutograderError, match=f"line 2: .* shows the spreadsheet error {re.escape(error)}"):
            read(data)
    assert read(f"student,points,unused\na,1,{error}\n") == [("a", "", 1)]
