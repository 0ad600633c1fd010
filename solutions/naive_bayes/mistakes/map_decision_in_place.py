"""Your function changes the array that it is given: `a += b` overwrites a, while `a + b` makes a new array."""

import numpy as np


def map_decision(log_likelihoods, priors):
    log_likelihoods += np.log(priors)
    return np.argmax(log_likelihoods, axis=1)
