"""Combines the spread of the test targets with the distance between the two means."""

import numpy as np


def mean_baseline(y_train, y_test):
    return np.float32(np.hypot(y_test.std(), y_test.mean() - y_train.mean()))
