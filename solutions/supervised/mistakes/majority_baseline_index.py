"""The position of the largest count is not the label itself. Look the label up."""

import numpy as np


def majority_baseline(y_train, y_test):
    return np.mean(y_test == np.unique(y_train, return_counts=True)[1].argmax())
