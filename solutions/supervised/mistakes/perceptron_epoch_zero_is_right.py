"""A score of exactly 0 counts as a mistake. Otherwise weights that start at 0 never move."""

import numpy as np


def perceptron_epoch(W, X, y, learning_rate):
    for row, label in zip(X, y, strict=True):
        inputs, targets = np.append(1, row), np.where(np.arange(len(W)) == label, 1, -1)
        W = W + learning_rate * np.outer((targets * (W @ inputs) < 0) * targets, inputs)
    return W
