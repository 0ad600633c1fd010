"""The nested maximisations as a recursion with a cache. Ties go to +1."""

from functools import cache


def viterbi(x, w):
    @cache
    def best(i, previous):
        if i == len(x):
            return 0.0, None
        field = w[i] * x[i] + (2 * w[len(x) + i - 1] * previous if i else 0)
        return max((field + best(i + 1, 1)[0], 1), (-field + best(i + 1, -1)[0], -1))

    y = [0]
    for i in range(len(x)):
        y.append(best(i, y[-1])[1])
    return y[1:]
