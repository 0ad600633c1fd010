"""pandas, rebuilt through its public constructors, which check what they are given."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from autograder.bridge.types.rule import TypeRule, plain
from autograder.bridge.types.standard import zone_of

_EXTENSION_ARRAYS = tuple(
    getattr(pd.arrays, f"{name}Array")
    for name in ("Boolean", "Integer", "Floating", "String", "ArrowString", "ArrowExtension", "Period", "Interval")
)
_OWN_KINDS = frozenset({*_EXTENSION_ARRAYS, pd.Categorical, pd.arrays.DatetimeArray})


def _values(column: Any) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else _portable(column.array)


def _portable(values: Any) -> Any:
    """A column of another type, such as a sparse one, crosses as its plain values."""
    return values if type(values) in _OWN_KINDS and not isinstance(values.dtype, np.dtype) else np.asarray(values)


def _checked(values: Any) -> Any:
    if not issubclass(type(values), np.ndarray | pd.api.extensions.ExtensionArray):
        raise TypeError("not a column")
    return values


def _index(index: Any) -> Any:
    if not issubclass(type(index), pd.Index):
        raise TypeError("not an index")
    return index


def _series(values: Any, index: Any = None, name: Any = None) -> Any:
    return pd.Series(_checked(values), index if index is None else _index(index), values.dtype, name, copy=False)


def _split_frame(frame: Any) -> tuple[Any, ...]:
    # The public way makes a Series of each column, which takes several times as long.
    columns = list(map(_portable, frame._iter_column_arrays()))
    if len({column.dtype for column in columns}) == 1 and _is_numeric(columns[0]):
        return frame.index, frame.columns, frame.to_numpy()
    return frame.index, frame.columns, tuple(columns)


def _is_numeric(values: Any) -> bool:
    return type(values) is np.ndarray and values.dtype.kind in "biufc"


def _frame(index: Any, columns: Any, data: Any) -> Any:
    if type(data) is np.ndarray:
        return pd.DataFrame(data, _index(index), _index(columns))
    # A Series keeps pandas from guessing another dtype.
    arrays = (values if _is_numeric(values) else _series(values) for values in plain(data, tuple))
    frame = pd.DataFrame(dict(enumerate(arrays)), index=None if data else _index(index))
    frame.index, frame.columns = _index(index), _index(columns)
    return frame


def _split_index(index: Any) -> tuple[Any, ...]:
    return _values(index), index.name, getattr(index, "freqstr", None)


def _flat_index(values: Any, name: Any, frequency: str | None) -> Any:
    index = pd.Index(_checked(values), values.dtype, name=name, tupleize_cols=False)
    if frequency and isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        with suppress(ValueError):  # its name does not say all, as with a calendar of holidays
            return type(index)(index, freq=plain(frequency, str))
    return index


def _zone(value: Any) -> Any:
    if value.tz is None or (name := getattr(value.tz, "zone", None)):  # pytz's zones go by name
        return value.tz and name
    return zone_of(value if type(value) is pd.Timestamp else next(iter(value.dropna()), pd.Timestamp(0, tz=value.tz)))


def _in_zone(utc: Any, zone: Any) -> Any:
    if type(zone) is str and zone.startswith("dateutil/"):  # pandas would open it as a path
        raise ValueError("an unknown time zone")
    return utc if zone is None else utc.tz_localize("UTC").tz_convert(zone)


def _with_attrs(tag: str, cls: Any, split: Any, build: Any) -> TypeRule:
    def rebuild(attrs: Any, *parts: Any) -> Any:
        value = build(*parts)
        value.attrs = plain(attrs or {}, dict)
        return value

    return TypeRule(tag, (cls,), lambda value: (value.attrs or None, *split(value)), rebuild, _refill)


def _refill(old: Any, new: Any) -> None:
    old._update_inplace(new)  # what `inplace=True` uses; there is no public way
    old.attrs = new.attrs
    if type(old) is pd.Series:
        old.name = new.name


RULES = [
    _with_attrs("pandas.DataFrame", pd.DataFrame, _split_frame, _frame),
    _with_attrs("pandas.Series", pd.Series, lambda series: (_values(series), series.index, series.name), _series),
    TypeRule(
        "pandas.Index",
        (pd.Index, pd.DatetimeIndex, pd.TimedeltaIndex, pd.PeriodIndex, pd.CategoricalIndex, pd.IntervalIndex),
        _split_index,
        _flat_index,
    ),
    TypeRule(
        "pandas.RangeIndex",
        (pd.RangeIndex,),
        lambda index: (range(index.start, index.stop, index.step), index.name),
        lambda steps, name: pd.RangeIndex.from_range(plain(steps, range), name),
    ),
    TypeRule(
        "pandas.MultiIndex",
        (pd.MultiIndex,),
        lambda index: (tuple(index.levels), tuple(index.codes), tuple(index.names)),
        lambda levels, codes, names: pd.MultiIndex(list(map(_index, levels)), list(map(_checked, codes)), names=names),
    ),
    TypeRule(
        "pandas.Categorical",
        (pd.Categorical,),
        lambda values: (values.codes, values.dtype),
        lambda codes, kind: pd.Categorical.from_codes(_checked(codes), dtype=plain(kind, pd.CategoricalDtype)),
    ),
    TypeRule(
        "pandas.CategoricalDtype",
        (pd.CategoricalDtype,),
        lambda kind: (kind.categories, kind.ordered),
        lambda categories, ordered: pd.CategoricalDtype(categories, ordered),
    ),
    TypeRule(
        "pandas.array",
        _EXTENSION_ARRAYS,
        lambda values: (str(values.dtype), *values),
        lambda kind, *items: pd.array(list(items), dtype=plain(kind, str)),
    ),
    TypeRule(
        "pandas.dtype",
        (pd.StringDtype, pd.BooleanDtype, pd.Int64Dtype, pd.Int32Dtype, pd.Float64Dtype, pd.DatetimeTZDtype),
        lambda kind: (str(kind),),
        lambda name: pd.api.types.pandas_dtype(plain(name, str)),
    ),
    TypeRule(
        "pandas.DatetimeArray",
        (pd.arrays.DatetimeArray,),
        lambda values: (np.asarray(values.tz_convert(None) if values.tz else values), _zone(values)),
        lambda utc, zone: _in_zone(pd.DatetimeIndex(_checked(utc)), zone).array,
    ),
    TypeRule(
        "pandas.Timestamp",
        (pd.Timestamp,),
        lambda moment: (moment.to_datetime64(), _zone(moment)),
        lambda utc, zone: _in_zone(pd.Timestamp(plain(utc, np.datetime64)), zone),
    ),
    TypeRule(
        "pandas.Timedelta",
        (pd.Timedelta,),
        lambda span: (span.to_timedelta64(),),
        lambda span: pd.Timedelta(plain(span, np.timedelta64)),
    ),
    TypeRule(
        "pandas.Period",
        (pd.Period,),
        lambda period: (period.ordinal, period.freqstr),
        lambda ordinal, frequency: pd.Period(ordinal=plain(ordinal, int), freq=plain(frequency, str)),
    ),
    TypeRule("pandas.Interval", (pd.Interval,), lambda span: (span.left, span.right, span.closed), pd.Interval),
    TypeRule("pandas.NaT", (type(pd.NaT),), lambda _: (), lambda: pd.NaT),
    TypeRule("pandas.NA", (type(pd.NA),), lambda _: (), lambda: pd.NA),
]
