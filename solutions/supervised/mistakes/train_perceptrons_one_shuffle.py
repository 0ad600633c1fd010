"""Draw a new permutation for every epoch."""

import numpy as np


def train_perceptrons(X, y, n_classes, epochs, learning_rate=0.1, seed=0):
    rng = np.random.RandomState(seed)
    history = [rng.uniform(-0.5, 0.5, (n_classes, X.shape[1] + 1))]
    order = rng.permutation(len(X))
    for _ in range(epochs):
        history.append(np.array(perceptron_epoch(history[-1], X[order], y[order], learning_rate)))
    return np.array(history[1:])
