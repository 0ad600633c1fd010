"""Very negative log-likelihoods all become 0 under exp. Stay in log space, and add the log-priors."""

import numpy as np


def map_decision(log_likelihoods, priors):
    return np.argmax(np.exp(log_likelihoods) * priors, axis=1)
