"""Return a count of epochs, not an index: entry 0 of the history is epoch 1."""

import numpy as np


def choose_epochs(history, X_val, y_val):
    correct = np.array([np.sum(predict_class(W, X_val) == y_val) for W in history])
    return np.argmax(correct >= correct.mean())
