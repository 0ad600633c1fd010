"""Numbers the components backwards, works in single precision and returns the history as an array."""

import numpy as np


def fit_gmm(X, weights, means, covariances, max_iter, tol):
    parameters = [np.float32(part[::-1]) for part in (weights, means, covariances)]
    values = [gmm_log_likelihood(X, *parameters)]
    while len(values) <= max_iter and (len(values) == 1 or values[-1] - values[-2] >= tol):
        parameters = [np.float32(part) for part in m_step(X, np.asarray(e_step(X, *parameters)))]
        values.append(gmm_log_likelihood(X, *parameters))
    return *parameters, np.array(values[1:])
