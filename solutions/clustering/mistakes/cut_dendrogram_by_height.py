"""You cut at a height, so merges of equal height are all applied or all left out. Count rows instead."""

import numpy as np


def cut_dendrogram(Z, n_clusters):
    n = len(Z) + 1
    labels = np.arange(n)
    for new, merge in enumerate(Z[Z[:, 2] < np.append(Z[:, 2], np.inf)[n - n_clusters]], start=n):
        labels[np.isin(labels, merge[:2])] = new
    return labels
