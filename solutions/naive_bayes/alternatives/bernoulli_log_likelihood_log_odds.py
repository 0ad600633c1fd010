"""One product with the log-odds, in single precision."""

import numpy as np


def bernoulli_log_likelihood(X, theta):
    X, theta = X.astype(np.float32), theta.astype(np.float32)
    return X @ np.log(theta / (1 - theta)).T + np.log1p(-theta).sum(axis=1)
