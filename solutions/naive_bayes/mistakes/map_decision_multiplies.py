"""You multiply log-likelihoods by priors. A product of probabilities is a sum of their logarithms."""

import numpy as np


def map_decision(log_likelihoods, priors):
    return np.argmax(log_likelihoods * priors, axis=1)
