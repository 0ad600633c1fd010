"""Breaks ties towards the last class, and returns a list."""

import numpy as np


def ml_decision(log_likelihoods):
    return [int(np.flatnonzero(row == row.max())[-1]) for row in log_likelihoods]
