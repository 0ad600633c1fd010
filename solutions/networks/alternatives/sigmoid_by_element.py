"""Loops in plain Python, with one form for each sign, and returns lists."""

import math


def sigmoid(z):
    if z.ndim:
        return [sigmoid(part) for part in z]
    small = math.exp(-abs(float(z)))
    return (1 if z >= 0 else small) / (1 + small)
