"""This is the mean absolute error. Take the mean of the squares first, and the square root last."""

import numpy as np


def rmse(y_true, y_pred):
    return np.mean(np.sqrt((y_true - y_pred) ** 2))
