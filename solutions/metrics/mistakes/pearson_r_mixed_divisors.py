"""Your result is too large by a factor of n / (n - 1). `np.cov` divides by n - 1, but `np.std` divides by n."""

import numpy as np


def pearson_r(y_true, y_pred):
    return np.cov(y_true, y_pred)[0, 1] / (np.std(y_true) * np.std(y_pred))
