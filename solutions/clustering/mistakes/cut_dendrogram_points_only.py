"""You read the numbers in Z as points. Those from N upwards are clusters made by earlier rows."""

import numpy as np


def cut_dendrogram(Z, n_clusters):
    n = len(Z) + 1
    labels = np.arange(n)
    for new, merge in enumerate(Z[: n - n_clusters], start=n):
        labels[np.isin(np.arange(n), merge[:2])] = new
    return labels
