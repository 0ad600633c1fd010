"""If every point is first assigned to centre 0, you stop before moving it. The first round must always run."""

import numpy as np


def kmeans(X, centres, max_iter):
    labels = np.zeros(len(X), dtype=int)
    for _ in range(max_iter):
        before, labels = labels, np.asarray(assign_clusters(X, centres))
        if np.array_equal(before, labels):
            break
        centres = np.asarray(update_centres(X, labels, centres))
    return centres, assign_clusters(X, centres)
