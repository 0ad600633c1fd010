"""The penalty does not apply to the bias."""

import numpy as np


def logistic_gradient(X, y, w, penalty):
    errors = logistic_probability(X, w) - y
    return np.append(errors.mean(), errors @ X / len(X)) + penalty * w
