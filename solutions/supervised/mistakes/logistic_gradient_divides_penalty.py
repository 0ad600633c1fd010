"""Only the sum over the examples is divided by N. The penalty is added afterwards."""

import numpy as np


def logistic_gradient(X, y, w, penalty):
    errors = logistic_probability(X, w) - y
    return np.append(errors.sum(), errors @ X + penalty * w[1:]) / len(X)
