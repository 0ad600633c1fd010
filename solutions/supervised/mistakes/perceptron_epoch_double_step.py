"""A perceptron moves by its target. The target minus the predicted sign is twice that."""

import numpy as np


def perceptron_epoch(W, X, y, learning_rate):
    for row, label in zip(X, y, strict=True):
        inputs, targets = np.append(1, row), np.where(np.arange(len(W)) == label, 1, -1)
        W = W + learning_rate * np.outer(targets - np.sign(W @ inputs), inputs)
    return W
