"""You use only the words that are present. An absent word is evidence too: it adds log(1 - theta)."""

import numpy as np


def bernoulli_log_likelihood(X, theta):
    return X @ np.log(theta).T
