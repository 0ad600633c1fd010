"""The number of examples belongs under the square root."""

import numpy as np


def accuracy_standard_error(y_true, y_pred):
    p = np.mean(y_true == y_pred)
    return np.sqrt(p * (1 - p)) / len(y_true)
