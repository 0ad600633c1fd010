"""No entry of theta is 0, so its logarithm needs no guard. An added constant swamps a very rare word's probability."""

import numpy as np


def bernoulli_log_likelihood(X, theta):
    return X @ np.log(theta + 1e-10).T + (1 - X) @ np.log(1 - theta + 1e-10).T
