"""The bias is the first weight, not the last."""

import numpy as np


def logistic_probability(X, w):
    return 1 / (1 + np.exp(-(X @ w[:-1] + w[-1])))
