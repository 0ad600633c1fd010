"""You return the inertia. W(C) multiplies each cluster's sum by the number of its points."""

import numpy as np


def within_cluster_scatter(X, labels):
    clusters = [X[labels == label] for label in np.unique(labels)]
    return sum(np.sum((points - points.mean(axis=0)) ** 2) for points in clusters)
