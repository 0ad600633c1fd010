"""Works from the last position to the first, in single precision, and stores no pointers."""

import numpy as np


def viterbi(x, w):
    labels = np.float32([-1, 1])
    ahead = np.outer(w[: len(x)] * x, labels).astype(np.float32)
    pairs = np.multiply.outer(2 * w[len(x) :], np.outer(labels, labels)).astype(np.float32)
    for i in reversed(range(len(x) - 1)):
        ahead[i] += np.max(pairs[i] + ahead[i + 1], axis=1)
    path = [ahead[0].argmax()]
    for pair, rest in zip(pairs, ahead[1:], strict=True):
        path.append(np.argmax(pair[path[-1]] + rest))
    return labels[path]
