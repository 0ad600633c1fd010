"""Rescales each row before leaving log space, and breaks ties towards the last class."""

import numpy as np


def map_decision(log_likelihoods, priors):
    posteriors = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)) * priors
    return [int(np.argsort(row)[-1]) for row in posteriors]
