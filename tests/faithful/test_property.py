"""A small run of benchmarks.faithfulness, and checks that its comparison can tell a difference."""

from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.faithfulness.cases import Batch, Case, Format
from benchmarks.faithfulness.compare import Agreement, Comparison, Verdict, compare
from benchmarks.faithfulness.generate import generate, recipes
from benchmarks.faithfulness.plain import plain_errors

CASE = Case("double", "assert $f(2) == 4", "def $f(x): return 2 * x", "def $f(x): return x + x")


@pytest.fixture(scope="module")
def cases():
    # The science family spends most of its time on imports. test_cases.py has cases for its libraries.
    return generate(seed=0, pairs=60, only={each.family for each in recipes()} - {"science"})


@pytest.mark.parametrize("format", Format)
def test_sealed_equals_plain_or_is_held(cases, format):
    comparisons = compare(cases, format, copies=2)
    counts = Counter(each.agreement for each in comparisons)
    # Holding everything would satisfy the property too.
    if counts[Agreement.DIFFERENT] or counts[Agreement.HELD] > len(comparisons) / 5:
        pytest.fail("\n\n".join(str(each) for each in comparisons if each.agreement != Agreement.EQUAL), pytrace=False)
    assert {each.plain for each in comparisons} == {Verdict.PASS, Verdict.FAIL}


@pytest.mark.parametrize("format", Format)
def test_the_plain_run_holds_none_of_the_grader(format):
    alone = replace(CASE, test="assert $f(2) == 4 and 'autograder' not in sys.modules")
    right, wrong = plain_errors(Batch.of([alone, replace(CASE, answer="def $f(x): return x / 0")], format))
    assert right == "" and "ZeroDivisionError" in wrong


@pytest.mark.parametrize(
    ("plain_error", "sealed", "agreement"),
    [
        ("", ["pass", "pass"], "equal"),
        ("AssertionError", ["fail", "fail"], "equal"),
        ("", ["held", "held"], "held"),
        ("", ["fail", "fail"], "different"),
        ("AssertionError", ["pass", "pass"], "different"),
        ("", ["pass", "fail"], "different"),
        ("", ["pass", "held"], "different"),
    ],
)
def test_every_copy_must_agree(plain_error, sealed, agreement):
    [question] = Batch.of([CASE], Format.NATIVE).questions
    assert Comparison(CASE, Format.NATIVE, question, plain_error, Counter(sealed), "").agreement == agreement
