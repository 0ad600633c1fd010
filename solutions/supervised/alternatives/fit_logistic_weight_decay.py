"""Applies the penalty as weight decay, in float32."""

import numpy as np


def fit_logistic(X, y, penalty, learning_rate, steps):
    bias, weights = np.float32(0), np.zeros(X.shape[1], np.float32)
    for _ in range(steps):
        errors = 1 / (1 + np.exp(-bias - X @ weights)) - y
        weights *= 1 - learning_rate * penalty
        weights -= learning_rate * errors @ X / len(X)
        bias -= np.float32(learning_rate * errors.mean())
    return [bias, *weights]
