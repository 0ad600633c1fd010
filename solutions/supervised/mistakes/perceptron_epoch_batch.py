"""Update after every example, so that the next one meets the new weights. You score all examples with the old ones."""

import numpy as np


def perceptron_epoch(W, X, y, learning_rate):
    inputs = np.column_stack([np.ones(len(X)), X])
    targets = np.where(np.arange(len(W))[:, None] == y, 1, -1)
    return W + learning_rate * ((targets * (W @ inputs.T) <= 0) * targets) @ inputs
