"""Differentiates the loss numerically, and returns a list."""

import numpy as np


def logistic_gradient(X, y, w, penalty):
    def loss(v):
        scores = v[0] + X @ v[1:]
        return np.mean(np.logaddexp(0, scores) - y * scores) + penalty / 2 * v[1:] @ v[1:]

    return [(loss(w + step) - loss(w - step)) / 2e-5 for step in 1e-5 * np.eye(len(w))]
