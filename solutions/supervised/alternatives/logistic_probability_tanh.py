"""Writes the logistic function with tanh, and returns a list."""

import math

import numpy as np


def logistic_probability(X, w):
    return [(1 + math.tanh(np.dot([1, *row], w) / 2)) / 2 for row in X]
