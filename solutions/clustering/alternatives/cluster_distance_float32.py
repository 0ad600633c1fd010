"""SciPy's pairwise distances, rounded to single precision."""

import numpy as np
from scipy.spatial.distance import cdist


def cluster_distance(A, B, method):
    distances = cdist(A, B).astype(np.float32)
    return getattr(distances, {"single": "min", "complete": "max", "average": "mean"}[method])()
