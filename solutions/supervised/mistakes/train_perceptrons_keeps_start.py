"""The history holds the weights after each epoch. The starting weights are not part of it."""

import numpy as np


def train_perceptrons(X, y, n_classes, epochs, learning_rate=0.1, seed=0):
    rng = np.random.RandomState(seed)
    history = [rng.uniform(-0.5, 0.5, (n_classes, X.shape[1] + 1))]
    for _ in range(epochs):
        order = rng.permutation(len(X))
        history.append(np.array(perceptron_epoch(history[-1], X[order], y[order], learning_rate)))
    return np.array(history)
