"""Sums the gradient example by example, in plain Python."""

import math
from operator import mul


def fit_logistic(X, y, penalty, learning_rate, steps):
    rows, w = [[1, *row] for row in X.tolist()], [0.0] * (len(X[0]) + 1)
    for _ in range(steps):
        gradient = [0.0] + [penalty * weight for weight in w[1:]]
        for row, label in zip(rows, y, strict=True):
            error = 1 / (1 + math.exp(-sum(map(mul, row, w)))) - label
            gradient = [total + error * value / len(rows) for total, value in zip(gradient, row, strict=True)]
        w = [weight - learning_rate * slope for weight, slope in zip(w, gradient, strict=True)]
    return w
