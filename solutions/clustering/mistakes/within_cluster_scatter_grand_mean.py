"""You average over all of a cluster's numbers at once. Its mean is a vector, with one entry per feature."""

import numpy as np


def within_cluster_scatter(X, labels):
    clusters = [X[labels == label] for label in np.unique(labels)]
    return sum(len(points) * np.sum((points - points.mean()) ** 2) for points in clusters)
