"""Trains one perceptron after another, in plain Python."""

import numpy as np


def perceptron_epoch(W, X, y, learning_rate):
    trained = []
    for c, weights in enumerate(W.tolist()):
        for row, label in zip(X.tolist(), y, strict=True):
            target, pairs = 1 if label == c else -1, list(zip(weights, [1, *row], strict=True))
            if np.sign(sum(w * x for w, x in pairs)) != target:
                weights = [w + learning_rate * target * x for w, x in pairs]
        trained.append(weights)
    return trained
