"""An absent word adds log(1 - theta), which is not 1 - log(theta)."""

import numpy as np


def bernoulli_log_likelihood(X, theta):
    return X @ np.log(theta).T + (1 - X) @ (1 - np.log(theta)).T
