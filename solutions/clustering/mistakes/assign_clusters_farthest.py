"""You pick the farthest centre. Pick the one at the smallest distance."""

import numpy as np


def assign_clusters(X, centres):
    return np.argmax([np.linalg.norm(X - centre, axis=1) for centre in centres], axis=0)
