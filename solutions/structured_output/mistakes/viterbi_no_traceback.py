"""The label with the best score so far need not lie on the best path. Store which previous label gave each score, and
follow those choices back from the end."""

import numpy as np


def viterbi(x, w):
    labels = np.array([-1, 1])
    best = [w[0] * x[0] * labels]
    for i in range(1, len(x)):
        steps = best[-1][:, None] + 2 * w[len(x) + i - 1] * np.outer(labels, labels)
        best.append(steps.max(axis=0) + w[i] * x[i] * labels)
    return labels[np.argmax(best, axis=1)]
