"""You apply one merge too few. N points have N - 1 merges, and each merge removes one cluster."""

import numpy as np


def cut_dendrogram(Z, n_clusters):
    n = len(Z) + 1
    labels = np.arange(n)
    for new, merge in enumerate(Z[: max(len(Z) - n_clusters, 0)], start=n):
        labels[np.isin(labels, merge[:2])] = new
    return labels
