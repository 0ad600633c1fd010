"""You change the caller's `W`. Work on a copy."""

import numpy as np


def perceptron_epoch(W, X, y, learning_rate):
    for row, label in zip(X, y, strict=True):
        inputs, targets = np.append(1, row), np.where(np.arange(len(W)) == label, 1, -1)
        W += learning_rate * np.outer((targets * (W @ inputs) <= 0) * targets, inputs)
    return W
