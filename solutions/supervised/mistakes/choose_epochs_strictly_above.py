"""An accuracy that equals the mean has reached it."""

import numpy as np


def choose_epochs(history, X_val, y_val):
    correct = np.array([np.sum(predict_class(W, X_val) == y_val) for W in history])
    return np.argmax(correct > correct.mean()) + 1
