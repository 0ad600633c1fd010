"""You assume that the labels run from 0 upwards. Any integers may name the clusters: see np.unique."""

import numpy as np


def within_cluster_scatter(X, labels):
    clusters = [X[labels == label] for label in range(labels.max() + 1) if label in labels]
    return sum(len(points) * np.sum((points - points.mean(axis=0)) ** 2) for points in clusters)
