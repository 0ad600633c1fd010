"""One call for each step, which Python allows only for a short run."""

import numpy as np


def fit_logistic(X, y, penalty, learning_rate, steps):
    if steps == 0:
        return np.zeros(X.shape[1] + 1)
    w = fit_logistic(X, y, penalty, learning_rate, steps - 1)
    return w - learning_rate * np.array(logistic_gradient(X, y, w, penalty))
