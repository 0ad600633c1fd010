"""You stop as soon as some centre stands still. Go on until none of them moves."""

import numpy as np


def kmeans(X, centres, max_iter):
    for _ in range(max_iter):
        before, centres = centres, np.asarray(update_centres(X, np.asarray(assign_clusters(X, centres)), centres))
        if np.any(before == centres):
            break
    return centres, assign_clusters(X, centres)
