"""Each perceptron is judged by the sign of its own score, whichever class scores highest."""

import numpy as np


def perceptron_epoch(W, X, y, learning_rate):
    W = W.copy()
    for row, label in zip(X, y, strict=True):
        inputs = np.append(1, row)
        winner = np.argmax(W @ inputs)
        W[label] += learning_rate * inputs
        W[winner] -= learning_rate * inputs
    return W
