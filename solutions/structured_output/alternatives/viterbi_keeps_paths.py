"""Carries the best path for each label along, instead of back pointers."""

import numpy as np


def viterbi(x, w):
    best = {s: (w[0] * x[0] * s, [s]) for s in (-1, 1)}
    for i in range(1, len(x)):
        best = {
            s: max((V + w[i] * x[i] * s + 2 * w[len(x) + i - 1] * r * s, [*path, s]) for r, (V, path) in best.items())
            for s in (-1, 1)
        }
    return np.array(max(best.values())[1], dtype=float)
