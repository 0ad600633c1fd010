"""You always run max_iter rounds. Stop after the first round that gains less than tol."""

import numpy as np


def fit_gmm(X, weights, means, covariances, max_iter, tol):
    history = []
    for _ in range(max_iter):
        responsibilities = np.asarray(e_step(X, weights, means, covariances))
        weights, means, covariances = map(np.asarray, m_step(X, responsibilities))
        after = gmm_log_likelihood(X, weights, means, covariances)
        history.append(after)
    return weights, means, covariances, history
