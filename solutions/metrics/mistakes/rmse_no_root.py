"""This is the mean squared error. Take its square root."""

import numpy as np


def rmse(y_true, y_pred):
    return np.mean((y_true - y_pred) ** 2)
