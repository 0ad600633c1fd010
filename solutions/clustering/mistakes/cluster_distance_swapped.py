"""You have exchanged two methods: single linkage takes the closest pair, complete linkage the farthest."""

import numpy as np


def cluster_distance(A, B, method):
    distances = np.linalg.norm(np.asarray(A)[:, None] - B, axis=2)
    return {"single": np.max, "complete": np.min, "average": np.mean}[method](distances)
