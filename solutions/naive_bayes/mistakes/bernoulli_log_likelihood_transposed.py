"""Your result is transposed: rows are emails and columns are classes."""

import numpy as np


def bernoulli_log_likelihood(X, theta):
    return np.log(theta) @ X.T + np.log(1 - theta) @ (1 - X).T
