"""You overwrite the centres that you were given. Work on a copy."""

import numpy as np


def update_centres(X, labels, centres):
    moved = centres
    for k in np.unique(labels).astype(int):
        moved[k] = X[labels == k].mean(axis=0)
    return moved
