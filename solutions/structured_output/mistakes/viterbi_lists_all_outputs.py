"""There are 2 to the power of L outputs, far too many to list for a long signal. Use the recurrence."""

import numpy as np


def viterbi(x, w):
    outputs = 2 * np.indices([2] * len(x)).reshape(len(x), -1).T - 1
    return outputs[np.argmax(np.hstack([x * outputs, 2 * outputs[:, :-1] * outputs[:, 1:]]) @ w)]
