"""You pick the least likely class. Log-likelihoods are negative, and the best is the one closest to 0."""

import numpy as np


def ml_decision(log_likelihoods):
    return np.argmin(log_likelihoods, axis=1)
