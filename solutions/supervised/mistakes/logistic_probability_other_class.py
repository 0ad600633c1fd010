"""That is the probability of class 0. Check the sign in the exponent."""

import numpy as np


def logistic_probability(X, w):
    return 1 / (1 + np.exp(w[0] + X @ w[1:]))
