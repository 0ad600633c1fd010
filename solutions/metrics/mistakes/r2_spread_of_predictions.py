"""The denominator is the spread of the true values around their mean. You use that of the predictions."""

import numpy as np


def r2(y_true, y_pred):
    return 1 - np.sum((y_true - y_pred) ** 2) / np.sum((y_pred - y_pred.mean()) ** 2)
