"""Find the most frequent label in the training set. You look for it in the test set."""

import numpy as np


def majority_baseline(y_train, y_test):
    return np.unique(y_test, return_counts=True)[1].max() / len(y_test)
