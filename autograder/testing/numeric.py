"""When two numbers count as the same."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

RTOL = 1e-5
ATOL = 1e-7


def same_numbers(actual: NDArray[Any], expected: NDArray[Any], rtol: float, atol: float) -> NDArray[np.bool_]:
    """Element by element, for numeric arrays of one shape. NaN equals NaN, and an infinity only itself."""
    same: NDArray[np.bool_] = actual == expected
    counts = expected.dtype.kind in "biu" and rtol <= RTOL
    if counts and actual.dtype.kind in "biu" and atol < 1:
        return same
    wide = np.result_type(actual, expected, np.float64)
    got, want = actual.astype(wide), expected.astype(wide)
    finite = np.isfinite(want)
    size = np.where(finite, np.abs(want), 0)
    if atol == ATOL and np.float32 in (actual.dtype, expected.dtype):
        # In single precision, rounding of the large values leaves its noise on those that should be zero.
        atol = max(atol, min(1e-6 * size.max(initial=0), 1e-5))
    # A count that is off by one is wrong, however large it is.
    slack = np.minimum(rtol * size, 0.25) if counts else rtol * size
    with np.errstate(invalid="ignore", over="ignore"):
        same |= (finite & (np.abs(got - want) <= atol + slack)) | (np.isnan(got) & np.isnan(want))
    return same
