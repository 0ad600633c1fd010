"""Very negative log-likelihoods all become 0 under exp. Compare the logarithms themselves."""

import numpy as np


def ml_decision(log_likelihoods):
    return np.argmax(np.exp(log_likelihoods), axis=1)
