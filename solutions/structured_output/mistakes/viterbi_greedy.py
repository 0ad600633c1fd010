"""You settle each label before you have seen the rest. Keep the best score for both values of each label, and trace the
choices back at the end."""

import numpy as np


def viterbi(x, w):
    y = [1 if w[0] * x[0] >= 0 else -1]
    for i in range(1, len(x)):
        y.append(1 if w[i] * x[i] + 2 * w[len(x) + i - 1] * y[-1] >= 0 else -1)
    return np.array(y)
