"""You add absolute differences. Euclidean distance adds squared differences."""

import numpy as np


def assign_clusters(X, centres):
    return np.argmin([np.linalg.norm(X - centre, ord=1, axis=1) for centre in centres], axis=0)
