"""Draws all permutations first, updates one example at a time, and returns a list."""

import numpy as np


def train_perceptrons(X, y, n_classes, epochs, learning_rate=0.1, seed=0):
    rng = np.random.RandomState(seed)
    W = rng.random_sample((n_classes, len(X[0]) + 1)) - 0.5
    history = []
    for order in [rng.permutation(len(y)) for _ in range(epochs)]:
        for i in order:
            W = np.array(perceptron_epoch(W, X[[i]], y[[i]], learning_rate))
        history.append(np.float32(W))
    return history
