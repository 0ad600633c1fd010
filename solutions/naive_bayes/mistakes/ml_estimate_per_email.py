"""You average each row, which gives one number per email. Average each column: one number per word."""

import numpy as np


def ml_estimate(X):
    return np.mean(X, axis=1)
