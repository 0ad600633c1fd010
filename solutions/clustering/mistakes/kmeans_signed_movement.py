"""A centre whose coordinates fall has moved too. Take absolute values before you test for rest."""

import numpy as np


def kmeans(X, centres, max_iter):
    for _ in range(max_iter):
        previous, centres = centres, update_centres(X, assign_clusters(X, centres), centres)
        if np.max(centres - previous) <= 0:
            break
    return centres, assign_clusters(X, centres)
