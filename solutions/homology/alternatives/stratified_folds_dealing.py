"""Deals each shuffled class in turn, with Python's own generator."""

import random
from itertools import cycle


def stratified_folds(y, k, seed=0):
    rng, dealer, folds = random.Random(seed), cycle(reversed(range(k))), [0] * len(y)
    for label in sorted(set(y)):
        members = [i for i in range(len(y)) if y[i] == label]
        for i in rng.sample(members, len(members)):
            folds[i] = next(dealer)
    return folds
