"""For average linkage you measure between the clusters' means. Average the distances of all pairs instead."""

import numpy as np


def cluster_distance(A, B, method):
    if method == "average":
        return np.linalg.norm(A.mean(axis=0) - B.mean(axis=0))
    distances = np.linalg.norm(np.asarray(A)[:, None] - B, axis=2)
    return {"single": np.min, "complete": np.max}[method](distances)
