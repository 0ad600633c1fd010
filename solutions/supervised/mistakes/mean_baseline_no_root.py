"""Take the square root of the mean squared error."""

import numpy as np


def mean_baseline(y_train, y_test):
    return np.mean((y_test - y_train.mean()) ** 2)
