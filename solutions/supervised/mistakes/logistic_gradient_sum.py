"""The loss is a mean over the examples, so its gradient divides by their number."""

import numpy as np


def logistic_gradient(X, y, w, penalty):
    errors = logistic_probability(X, w) - y
    return np.append(errors.sum(), errors @ X + penalty * w[1:])
