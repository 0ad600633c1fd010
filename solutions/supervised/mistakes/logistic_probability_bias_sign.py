"""The minus sign in the exponent applies to the whole score, bias included. Check your brackets."""

import numpy as np


def logistic_probability(X, w):
    return 1 / (1 + np.exp(-X @ w[1:] + w[0]))
