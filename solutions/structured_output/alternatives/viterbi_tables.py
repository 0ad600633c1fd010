"""The notebook's two tables, filled by plain loops. Ties go to +1."""

import numpy as np


def viterbi(x, w):
    length, labels = len(x), [-1, 1]
    V, B = np.full((length, 2), -np.inf), np.zeros((length, 2), dtype=int)
    V[0] = [w[0] * x[0] * s for s in labels]
    for i in range(1, length):
        for k, s in enumerate(labels):
            for j, r in enumerate(labels):
                value = w[i] * x[i] * s + V[i - 1, j] + 2 * w[length + i - 1] * r * s
                if value >= V[i, k]:
                    V[i, k], B[i, k] = value, j
    y = [int(V[-1, 1] >= V[-1, 0])]
    for i in range(length - 1, 0, -1):
        y.insert(0, B[i, y[0]])
    return [labels[k] for k in y]
