"""Looks at every pair."""


def leakage(groups, train, held_out):
    return sum(any(groups[i] == groups[j] for j in train) for i in held_out) / len(held_out)
