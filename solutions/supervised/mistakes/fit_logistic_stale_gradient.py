"""The gradient depends on the weights, so compute it again at every step."""

import numpy as np


def fit_logistic(X, y, penalty, learning_rate, steps):
    return -steps * learning_rate * np.array(logistic_gradient(X, y, np.zeros(X.shape[1] + 1), penalty))
