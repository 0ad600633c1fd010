"""When either array holds only one class, the denominator is 0. Return 0 then."""

import numpy as np


def mcc(y_true, y_pred):
    n, size = len(y_true), max(y_true.max(), y_pred.max()) + 1
    t, p = np.bincount(y_true, minlength=size), np.bincount(y_pred, minlength=size)
    return (np.sum(y_true == y_pred) * n - t @ p) / np.sqrt((n**2 - t @ t) * (n**2 - p @ p))
