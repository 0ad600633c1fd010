"""Loops over accuracies in floating point."""

import numpy as np


def choose_epochs(history, X_val, y_val):
    accuracies = [np.mean(predict_class(W, X_val) == y_val) for W in history]
    mean = sum(accuracies) / len(accuracies)
    return next(epoch for epoch, accuracy in enumerate(accuracies, 1) if accuracy >= mean - 1e-12)
