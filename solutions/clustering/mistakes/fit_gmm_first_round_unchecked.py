"""You never stop after the first round. Measure its gain against the log-likelihood of the start."""

import numpy as np


def fit_gmm(X, weights, means, covariances, max_iter, tol):
    before = -np.inf
    history = []
    for _ in range(max_iter):
        responsibilities = np.asarray(e_step(X, weights, means, covariances))
        weights, means, covariances = map(np.asarray, m_step(X, responsibilities))
        after = gmm_log_likelihood(X, weights, means, covariances)
        history.append(after)
        if after - before < tol:
            break
        before = after
    return weights, means, covariances, history
