"""A centre without points jumps to the origin. It must stay where it is."""

import numpy as np


def update_centres(X, labels, centres):
    moved = np.zeros_like(centres)
    for k in np.unique(labels).astype(int):
        moved[k] = X[labels == k].mean(axis=0)
    return moved
