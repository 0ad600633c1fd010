"""The features of neighbouring labels carry a factor of 2, which you have left out."""

import numpy as np


def viterbi(x, w):
    best = {label: (w[0] * x[0] * label, [label]) for label in (-1, 1)}
    for i in range(1, len(x)):
        best = {
            label: max(
                (score + w[i] * x[i] * label + w[len(x) + i - 1] * last * label, [*path, label])
                for last, (score, path) in best.items()
            )
            for label in (-1, 1)
        }
    return np.array(max(best.values())[1])
