"""You run one round more than max_iter allows."""

import numpy as np


def kmeans(X, centres, max_iter):
    for _ in range(max_iter + 1):
        labels = np.asarray(assign_clusters(X, centres))
        centres = np.asarray(update_centres(X, labels, centres))
    return centres, assign_clusters(X, centres)
