"""Your labels are from before the last move of the centres. Assign the points once more at the end."""

import numpy as np


def kmeans(X, centres, max_iter):
    for _ in range(max_iter):
        labels = np.asarray(assign_clusters(X, centres))
        centres = np.asarray(update_centres(X, labels, centres))
    return centres, labels
