"""You use squared distances. Take the square root of each before you combine them."""

import numpy as np


def cluster_distance(A, B, method):
    distances = np.linalg.norm(np.asarray(A)[:, None] - B, axis=2) ** 2
    return {"single": np.min, "complete": np.max, "average": np.mean}[method](distances)
