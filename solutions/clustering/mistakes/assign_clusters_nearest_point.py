"""You find the nearest point for each centre. Find the nearest centre for each point."""

import numpy as np


def assign_clusters(X, centres):
    return np.argmin([np.linalg.norm(X - centre, axis=1) for centre in centres], axis=1)
