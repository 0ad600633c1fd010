"""You multiply probabilities and then take the logarithm, so with many words the product becomes 0. Add logarithms
instead.
"""

import numpy as np


def bernoulli_log_likelihood(X, theta):
    return np.log(np.where(X[:, None] == 1, theta, 1 - theta).prod(axis=2))
