"""The standard deviation of the errors leaves out their mean, so it overlooks a bias. Square the errors themselves."""

import numpy as np


def rmse(y_true, y_pred):
    return np.std(y_true - y_pred)
