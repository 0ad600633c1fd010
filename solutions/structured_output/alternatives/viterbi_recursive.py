"""The recurrence as a recursion with a cache, through helpers that make it several calls deep for each position."""

from functools import cache


def viterbi(x, w):
    def extended(i, r, s):
        return V(i - 1, r) + 2 * w[len(x) + i - 1] * r * s

    def B(i, s):
        return max((1, -1), key=lambda r: extended(i, r, s))

    @cache
    def V(i, s):
        return w[i] * x[i] * s + (extended(i, B(i, s), s) if i else 0)

    y = [max((1, -1), key=lambda s: V(len(x) - 1, s))]
    for i in range(len(x) - 1, 0, -1):
        y.append(B(i, y[-1]))
    return y[::-1]
