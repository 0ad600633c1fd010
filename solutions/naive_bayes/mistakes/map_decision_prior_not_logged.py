"""You add the priors themselves. In log space, add their logarithms."""

import numpy as np


def map_decision(log_likelihoods, priors):
    return np.argmax(log_likelihoods + priors, axis=1)
