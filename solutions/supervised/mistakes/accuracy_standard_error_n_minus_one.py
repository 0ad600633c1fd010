"""The formula divides by n. You divide by n - 1, as `ddof=1` and `scipy.stats.sem` do."""

import numpy as np


def accuracy_standard_error(y_true, y_pred):
    return np.std(y_true == y_pred, ddof=1) / np.sqrt(len(y_true))
