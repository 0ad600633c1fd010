"""Loops in plain Python, takes the last of tied rows and returns a list."""

import math


def nearest_neighbour(X_train, y_train, X_test):
    predictions = []
    for row in X_test:
        nearest = math.inf
        for known, target in zip(X_train, y_train, strict=True):
            if math.dist(row, known) <= nearest:
                nearest, prediction = math.dist(row, known), target
        predictions.append(prediction)
    return predictions
