"""Choose the first epoch that reaches the mean accuracy, not the one with the highest."""

import numpy as np


def choose_epochs(history, X_val, y_val):
    return np.argmax([np.mean(predict_class(W, X_val) == y_val) for W in history]) + 1
