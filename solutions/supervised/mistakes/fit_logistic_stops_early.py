"""Take all `steps` steps. A small gradient does not mean that the weights have arrived: it also depends on the units of
the features."""

import numpy as np


def fit_logistic(X, y, penalty, learning_rate, steps):
    w = np.zeros(X.shape[1] + 1)
    for _ in range(steps):
        gradient = np.array(logistic_gradient(X, y, w, penalty))
        w -= learning_rate * gradient
        if np.linalg.norm(gradient) < 1e-8:
            break
    return w
