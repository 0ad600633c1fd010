"""You change the caller's `w`. Copy it before you set its bias to 0 for the penalty."""

import numpy as np


def logistic_gradient(X, y, w, penalty):
    errors = logistic_probability(X, w) - y
    w[0] = 0
    return np.append(errors.mean(), errors @ X / len(X)) + penalty * w
