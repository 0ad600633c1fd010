import subprocess
import sys
from collections import Counter, namedtuple
from datetime import date
from fractions import Fraction
from itertools import count

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from autograder.testing import Mismatch, as_array, as_number, as_tuple, assert_same, assert_same_partition

nan, inf = float("nan"), float("inf")
Pair = namedtuple("Pair", "a b")
FRAME = pd.DataFrame({"x": [1.0, nan], "name": ["a", None]}, index=["p", "q"])

SAME = [
    (0.1 + 0.2, 0.3),
    (np.float32(0.1), 0.1),
    (Fraction(1, 3), 1 / 3),
    (np.array(2.0), 2),
    (1, True),
    (10**30, 10**30),
    (nan, nan),
    (None, None),
    (np.str_("a"), "a"),
    ([inf, -inf, nan], np.array([inf, -inf, nan])),
    ([[1, 2], (3.0, np.int8(4))], np.array([[1, 2], [3, 4]])),
    (np.array([[1, 2], [3, 4]]), ([1, 2], [3, 4])),
    (np.array([1, 2], dtype=object), np.array([1, 2])),
    (np.array([8, 2e-6], dtype=np.float32), np.array([8.0, 0.0])),
    ([], np.empty((0, 3))),
    (range(20), list(range(20))),
    (Pair(1, [2]), (1, [2])),
    ([["A", "C"]], np.array([["A", "C"]])),
    (np.array(["A"], dtype="U5"), np.array(["A"])),
    (Counter("aab"), {"b": 1, "a": 2}),
    ({np.int64(1): (np.str_("a"),)}, {1: ["a"]}),
    (frozenset({(1, "a")}), {(1, "a")}),
    (date(2020, 1, 2), date(2020, 1, 2)),
    (np.array(["2020", "NaT"], "M8[D]"), np.array(["2020", "NaT"], "M8[s]")),
    (np.ma.array([1, 5], mask=[0, 1]), np.ma.array([1, 9], mask=[0, 1])),
    (np.ma.array([1, 2]), np.array([1, 2])),
    (FRAME.convert_dtypes(), FRAME),
    (FRAME.set_index("x", append=True).iloc[:1], FRAME.set_index("x", append=True).iloc[:1]),
    (pd.Series(pd.to_datetime(["2020", None], utc=True)), pd.Series(pd.to_datetime(["2020", None], utc=True))),
    (pd.Series([1, 2], index=[7, 8]), np.array([1, 2])),
    ([1, 2], pd.Series([1, 2])),
    (pd.DataFrame([[1, 2]]), np.array([[1, 2]])),
    (sparse.eye(2), np.eye(2)),
    (np.eye(2), sparse.csr_array(np.eye(2))),
    (sparse.eye(10**5, format="csc"), sparse.eye(10**5)),
    (sparse.csr_array((2, 2)), sparse.coo_matrix((2, 2))),
]

DIFFERENT = [
    (0.5, 0.6, "result is 0.5, expected 0.6"),
    (None, 0.0, "result is None, expected 0.0"),
    (None, np.ones(2), "result is None, expected an array of shape (2,)"),
    (0, None, "result is 0, expected None"),
    ("1", 1, "result is '1', expected 1"),
    (192_390, 192_389, "is 192390"),
    (192_390.0, 192_389, "is 192390.0"),
    ([2**62 + 1], np.array([2**62]), "result[0]"),
    (Fraction(10**400), 1.0, "Fraction"),
    (1e308, inf, "expected inf"),
    (-inf, inf, "is -inf"),
    (nan, 1.0, "is nan"),
    (0.0, nan, "expected nan"),
    (1 + 1j, 1.0, "is (1+1j)"),
    (np.array([1.0]), 1.0, "an array of shape (1,)"),
    (np.ones((2, 1)), np.ones(2), "result has shape (2, 1), expected (2,)"),
    ([], np.ones(2), "shape (0,)"),
    ([[1, 2], [3]], np.ones((2, 2)), "rows of different lengths"),
    (np.array([[1, 0], [5, 6]]), np.eye(2), "result[1, 0] is 5, expected 0.0 (2 of 4 values differ)"),
    (np.array([255], np.uint8), np.array([-1], np.int8), "is 255"),
    (np.array([0.1], np.float16), np.array([0.1]), "result[0]"),
    (["a", 1], np.array(["a", "1"]), "result[1] is 1, expected '1'"),
    ("AC", ["A", "C"], "expected a sequence"),
    ("A" * 30 + "C", "A" * 30 + "G", "character 30"),
    ((1, 2, 3), (1, 2), "result has length 3, expected 2"),
    ({1, 2}, [1, 2], "a set of length 2"),
    ([1, 2], {1, 2}, "expected a set"),
    ({1, 2, 3}, {1, 2}, "unexpected member 3"),
    ({"a": 1}, {"a": 1, "b": 2}, "lacks the key 'b'"),
    ({"a": (0, [1, 3])}, {"a": (0, [1, 2])}, "result['a'][1][1] is 3, expected 2"),
    (date(2020, 1, 1), date(2020, 1, 2), "is 2020-01-01, expected 2020-01-02"),
    (np.ma.array([1, 2], mask=[0, 1]), np.array([1, 2]), "result[1] is None"),
    (np.array([1, 2]), np.ma.array([1, 2], mask=[0, 1]), "result[1] is 2"),
    (FRAME.fillna({"x": 0}), FRAME, "result['x'].iloc[1] is 0.0, expected nan"),
    (FRAME[["x"]], FRAME, "lacks the column 'name'"),
    (FRAME[["name", "x"]], FRAME, "result.columns[0]"),
    (FRAME.reset_index(drop=True), FRAME, "result.index[0] is 0, expected 'p'"),
    (FRAME.to_numpy(), FRAME, "expected a DataFrame"),
    (pd.Series([1, 2], index=[1, 0]), pd.Series([1, 2]), "result.index[0]"),
    (sparse.eye(3, k=1), sparse.eye(3), "result[0, 0] is 0.0, expected 1.0"),
    (sparse.coo_array((10**6, 10**6)), np.eye(2), "coo_array"),
    (count(), np.arange(3), "shape (4,)"),
    (count(), (0, 1), "expected 2"),
]


@pytest.mark.parametrize(("actual", "expected"), SAME)
def test_accepts(actual, expected):
    assert_same(actual, expected)


@pytest.mark.parametrize(("actual", "expected", "message"), DIFFERENT)
def test_says_what_differs(actual, expected, message):
    with pytest.raises(Mismatch) as caught:
        assert_same(actual, expected)
    assert message in str(caught.value)
    assert caught.value.actual is actual and caught.value.expected is expected


def test_given_tolerances_hold_for_whole_numbers_too():
    assert_same(105, 100, rtol=0.1)
    assert_same([102], np.array([100]), atol=2)
    with pytest.raises(Mismatch, match="^loss"):
        assert_same(np.float32([1, 1e-9]), np.array([1, 0.0]), atol=0, what="loss")


def test_tensors():
    torch = pytest.importorskip("torch")
    weights = torch.tensor([[0.5, 2.0]], requires_grad=True)
    assert_same(weights * 2, [[1, 4]])
    assert_same([[0.5, 2]], weights)
    assert_same(weights.sum(), 2.5)
    assert_same(weights.bfloat16(), weights.to_sparse())
    assert_same(weights.shape, (1, 2))
    with pytest.raises(Mismatch, match=r"result\[0, 1\] is 4.0"):
        assert_same(weights**2 + torch.tensor([0.25, 0]), weights)


def agreeable(base, *arguments):
    """An object that equals everything, and that fails the test if it is shown anything."""

    def shown(self, other):
        assert other is self, f"the student's object was handed {other!r}"
        return True

    methods = dict.fromkeys(["__eq__", "__ne__", "__sub__", "__rsub__", "__contains__", "__le__"], shown)
    return type("Agreeable", (base,), methods | {"__hash__": lambda self: 1})(*arguments)


@pytest.mark.parametrize("expected", [1, 1.0, "a", None, date(2020, 1, 1), [1], {1}, {1: 1}, np.ones(1), FRAME])
@pytest.mark.parametrize("base", [object, int, float, str, list, tuple, dict, set])
def test_an_always_equal_object_is_shown_nothing_and_matches_nothing(base, expected):
    cheat = agreeable(base)
    boxed = np.empty(1, dtype=object)
    boxed[0] = cheat
    for actual, wanted in [
        (cheat, expected),
        ([cheat], [expected]),
        ([cheat], np.ones(1)),
        (boxed, np.ones(1)),
        (pd.Series(boxed), pd.Series([1])),
        ({cheat: 1}, {1: 1}),
        ({(cheat,)}, {(1,)}),
    ]:
        with pytest.raises(Mismatch):
            assert_same(actual, wanted)


def test_a_raw_pointer_is_not_followed():
    secret = np.array([1.0, 2.0])
    pointer = type("Pointer", (), {"__array_interface__": secret.__array_interface__})()
    for actual, expected in [(pointer, secret), ([pointer], secret[None])]:
        with pytest.raises(Mismatch):
            assert_same(actual, expected)


def test_a_list_that_holds_itself_ends():
    loop = []
    loop.append(loop)
    with pytest.raises(Mismatch):
        assert_same(loop, np.ones(1))


def test_an_expected_value_of_unknown_type_is_the_authors_error():
    with pytest.raises(TypeError, match="compare its attributes"):
        assert_same(1, object())


@pytest.mark.parametrize("seed", range(20))
def test_agrees_with_numpy_near_the_tolerance(seed):
    rng = np.random.default_rng(seed)
    for _ in range(20):
        expected = rng.choice([0, 1e-6, 1, -1e9, nan, inf, -inf], size=rng.integers(1, 3, rng.integers(4)))
        expected = np.asarray(expected)
        actual = np.asarray(expected * (1 + rng.normal(0, 7e-6, expected.shape)) + rng.normal(0, 7e-8, expected.shape))
        for form, wanted in [(actual, expected), (actual.tolist(), expected), (actual, expected.tolist())]:
            if np.allclose(actual, expected, rtol=1e-5, atol=1e-7, equal_nan=True):
                assert_same(form, wanted)
            else:
                pytest.raises(Mismatch, assert_same, form, wanted)


@pytest.mark.parametrize("seed", range(20))
def test_partitions_are_the_same_when_the_same_pairs_share_a_label(seed):
    rng = np.random.default_rng(seed)
    for labels, others in rng.integers(3, size=(20, 2, 4)):
        assert_same_partition(rng.permutation(["x", "y", "z"])[labels].tolist(), labels)
        if np.array_equal(labels[:, None] == labels, others[:, None] == others):
            assert_same_partition(others, labels)
        else:
            pytest.raises(Mismatch, assert_same_partition, others, labels)


@pytest.mark.parametrize(
    ("actual", "message"),
    [
        ([5, 5, 5], "items 0 and 2 together"),
        ([1, 2, 3], "items 0 and 1 apart"),
        ([0, 0], "shape"),
        ([0, 0, nan], "is nan"),
        ([0, 0, agreeable(object)], "Agreeable"),
    ],
)
def test_a_wrong_partition_is_explained(actual, message):
    with pytest.raises(Mismatch, match=message):
        assert_same_partition(actual, [0, 0, 1])


def test_conversions_give_plain_data_or_a_mismatch():
    assert as_array(pd.Series(["a", "b"]), (None,)).dtype.kind == "U"
    assert as_number(np.array(Fraction(1, 2))) == 0.5
    assert as_tuple(iter("ab"), 2) == ("a", "b")
    pytest.raises(Mismatch, as_array, [[1, 2]], (None, 3)).match(r"expected \(any, 3\)")
    pytest.raises(Mismatch, as_array, None).match("result is None")
    pytest.raises(Mismatch, as_number, "1").match("expected a number")
    pytest.raises(Mismatch, as_tuple, 3, 2).match("expected a sequence")


def test_imports_no_heavy_library():
    code = "import sys, autograder.testing as t; t.assert_same(range(2), {0: 0, 1: 1}.values()); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "scipy", "torch"} & set(modules)
