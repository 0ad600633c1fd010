"""The gradient points uphill, so subtract it."""

import numpy as np


def fit_logistic(X, y, penalty, learning_rate, steps):
    w = np.zeros(X.shape[1] + 1)
    for _ in range(steps):
        w += learning_rate * np.array(logistic_gradient(X, y, w, penalty))
    return w
