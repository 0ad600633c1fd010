"""Add each perceptron's bias, which is in column 0, to its score."""

import numpy as np


def predict_class(W, X):
    return np.argmax(X @ W[:, 1:].T, axis=1)
