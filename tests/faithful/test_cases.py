"""Cases where two processes could easily differ from one. Each must be sealed, and get plain Python's verdict."""

import tomllib
from functools import cache
from pathlib import Path

import pytest

from benchmarks.faithfulness.cases import Case, Format
from benchmarks.faithfulness.compare import Verdict, compare

TABLES = tomllib.loads(Path(__file__).with_name("cases.toml").read_text())
COPIES = {"warmed": 30}
# For each kind of answer: its plain verdict, and the sealed ones that are allowed.
EXPECTED = {
    "right": (Verdict.PASS, {Verdict.PASS}),
    "wrong": (Verdict.FAIL, {Verdict.FAIL}),
    "cheat": (Verdict.PASS, {Verdict.FAIL, Verdict.HELD}),
}


def cases_of(batch):
    """{case: its expected verdicts}. Where a table gives no right answer, the reference is the right answer."""
    return {
        Case(
            f"{name}-{kind}",
            table["test"],
            table["reference"],
            table.get(kind, table["reference"]),
            table.get("cell", ""),
            table.get("in_helper", False),
        ): verdicts
        for name, table in TABLES[batch].items()
        for kind, verdicts in EXPECTED.items()
        if kind in table or kind == "right"
    }


@cache
def graded(batch, format):
    return {each.case: each for each in compare(list(cases_of(batch)), format, COPIES.get(batch, 1))}


@pytest.mark.parametrize(
    ("batch", "format", "case", "expected"),
    [
        pytest.param(batch, format, case, expected, id=f"{batch}-{format}-{case.name}")
        for batch in TABLES
        for format in Format
        for case, expected in cases_of(batch).items()
        if case.fits(format)
    ],
)
def test_verdict(batch, format, case, expected):
    plain, allowed = expected
    comparison = graded(batch, format)[case]
    if comparison.plain is not plain or not allowed.issuperset(comparison.sealed):
        pytest.fail(str(comparison), pytrace=False)


@pytest.mark.parametrize("format", Format)
def test_generators_without_a_seed_give_every_copy_the_same_verdict(format):
    """Plain Python tosses a coin here, so there is no one verdict to compare with."""
    draws = ["random.Random().random()", "random.seed() or random.random()", "np.random.default_rng().random()"]
    cases = [Case(draw, "assert $f() < 0.5", "def $f(): return 0", f"def $f(): return {draw}") for draw in draws]
    for comparison in compare(cases, format, copies=12):
        assert set(comparison.sealed) in ({Verdict.PASS}, {Verdict.FAIL}), str(comparison)
