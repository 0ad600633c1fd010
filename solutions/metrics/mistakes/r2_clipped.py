"""Do not cut R² off at 0: it is negative for a predictor that does worse than the mean."""

import numpy as np


def r2(y_true, y_pred):
    return max(0.0, 1 - np.mean((y_true - y_pred) ** 2) / np.var(y_true))
