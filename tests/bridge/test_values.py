import datetime as dt
import io
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import torch
from dateutil import tz
from scipy import sparse

from tests.bridge.ends import bridge_to

Point = namedtuple("Point", "x y")
DAYS = pd.date_range("2026-01-01", periods=3, tz="Europe/Berlin")


@pytest.fixture(scope="module")
def student():
    source = """
        import copy, numpy as np
        clone = lambda value: copy.deepcopy(value)
        same = lambda value: value
        def apply(code, value): exec(code, {"np": np, "v": value})
    """
    with bridge_to(source) as bridge:
        yield lambda name: bridge.request("get", name)


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, -(2**200), 2**64, float("inf"), 1 + 2j, "\ud800é", b"\0", bytearray(b"a"), ..., range(1, 9, 2)),
        *([1, (2, [3.0])], {(1, 2): {3}, 4: frozenset("a")}, deque([1], 3), OrderedDict(b=1, a=2), Counter("aab")),
        *(defaultdict(list, a=[1]), Decimal("1.10"), Fraction(1, 3), slice(1, None), Path("a/b"), dt.timedelta(1, 2)),
        *(dt.date(2026, 1, 2), dt.datetime(2026, 1, 2, 3, tzinfo=ZoneInfo("Asia/Tokyo")), dt.time(1, tzinfo=dt.UTC)),
        *(np.float32(1.5), np.int64(2), np.bool_(True), np.str_("a"), np.datetime64("2026-01"), np.dtype("u2"), int),
        *(pd.Timestamp("2026-01-01", tz="UTC"), pd.Timedelta(5), pd.Period("2026-01"), pd.Interval(1, 2)),
        *(torch.Size([2, 3]), torch.float16),
    ],
    ids=ascii,
)
def test_values_cross_exactly(student, value):
    copy = student("clone")(value)
    assert (type(copy), copy) == (type(value), value)


def test_named_tuples_keep_their_fields(student):
    assert student("clone")(Point(1, 2))._asdict() == {"x": 1, "y": 2}


@pytest.mark.parametrize(
    "array",
    [
        *(np.arange(6.0).reshape(2, 3).T, np.arange(9)[::2], np.array(3), np.zeros((0, 2)), np.array(["ab", "c"])),
        *(np.array([[1, "a"], [None, (2,)]], object), np.zeros(2, [("a", "i4"), ("b", "f8", 2)]), np.ones(2, ">i2")),
        *(np.arange(300_000.0).reshape(3, -1).T, np.array(["a", "bc"], "T"), np.array([1], "m8[s]")),
    ],
    ids=lambda array: f"{array.dtype}{array.shape}",
)
def test_arrays_cross_exactly(student, array):
    copy = student("clone")(array)
    np.testing.assert_array_equal(copy, array, strict=True)
    assert copy.flags.writeable


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame(np.eye(2), columns=["a", "a"]),
        pd.DataFrame({"n": [1, 2, 3], "s": ["a", None, "c"], "o": [[1], {2}, 3], "t": DAYS}, index=DAYS),
        pd.DataFrame({"c": pd.cut([1, 5], 2), "i": pd.array([1, None]), "d": pd.to_timedelta([1, 2])}),
        pd.DataFrame({"a": [1, 1], "b": ["x", "y"], "v": [0.5, np.nan]}).groupby(["a", "b"]).agg(["sum", "max"]),
        pd.DataFrame({"v": [1, 2]}, pd.period_range("2026-01", periods=2, freq="M")),
        pd.DataFrame(index=[4, 5]),
    ],
)
def test_frames_cross_exactly(student, frame):
    pd.testing.assert_frame_equal(student("clone")(frame), frame)
    for _, column in frame.items():
        pd.testing.assert_series_equal(student("clone")(column), column)


@pytest.mark.parametrize("zone", [tz.tzoffset("X", 7200), tz.gettz("Asia/Tokyo"), tz.tzutc()], ids=str)
def test_a_moment_in_another_librarys_zone_is_the_same_moment(student, zone):
    moment = dt.datetime(2026, 1, 2, 3, tzinfo=zone)
    for value in (moment, pd.Timestamp(moment)):
        assert student("clone")(value).isoformat() == moment.isoformat()
    assert student("clone")(pd.Series([None, moment]))[1].isoformat() == moment.isoformat()


def test_dates_cross_even_if_their_frequency_cannot(student):
    days = pd.bdate_range("2026-01-01", periods=3, freq="C", holidays=["2026-01-02"])
    assert student("clone")(days).tolist() == days.tolist()


def test_a_sparse_column_crosses_as_its_values(student):
    frame = pd.get_dummies(pd.Series(["a", "b"]), sparse=True)
    assert student("clone")(frame).to_dict("list") == {"a": [True, False], "b": [False, True]}
    assert student("clone")(frame["a"]).tolist() == [True, False]


def test_masks_sparse_matrices_and_tensors_cross(student):
    clone = student("clone")
    assert clone(np.ma.array([1, 2], mask=[0, 1])).tolist() == [1, None]
    matrix = clone(sparse.csr_array(np.eye(2)))
    assert (type(matrix), matrix.toarray().tolist()) == (sparse.csr_array, [[1, 0], [0, 1]])
    for tensor in (torch.arange(4).reshape(2, 2).T, torch.ones(2, dtype=torch.bfloat16), torch.tensor(True)):
        torch.testing.assert_close(clone(tensor), tensor)


def test_aliases_and_cycles_survive(student):
    shared, loop = [1], []
    loop.append(loop)
    first, second, again = student("clone")([shared, shared, loop])
    assert first is second and again[0] is again
    assert student("same")(shared) is shared


@pytest.mark.parametrize(
    ("value", "code", "read", "expected"),
    [
        ([3, [1]], "v[1].append(2); v.reverse()", list, [[1, 2], 3]),
        ({"a": 1}, "v['b'] = v.pop('a')", dict, {"b": 1}),
        (np.array([2, 1]), "v.sort()", list, [1, 2]),
        (np.arange(100_000)[::-1].copy(), "v.sort()", lambda v: v[0], 0),
        (pd.DataFrame({"a": [1]}), "v['b'] = 2", lambda v: v.to_dict("list"), {"a": [1], "b": [2]}),
        (torch.ones(1), "v += 1", float, 2),
        (io.StringIO(), "v.write('hi')", lambda v: v.getvalue(), "hi"),
        (np.random.RandomState(0), "v.rand()", lambda v: v.rand(), np.random.RandomState(0).rand(2)[1]),
        (np.random.default_rng(0), "v.random()", lambda v: v.random(), np.random.default_rng(0).random(2)[1]),
    ],
)
def test_a_change_to_an_argument_is_copied_back(student, value, code, read, expected):
    student("apply")(code, value)
    assert read(value) == expected
