"""Shuffles once with Python's generator, and fills a quota for each class."""

import random
from collections import Counter


def balance_classes(y, seed=0):
    quota = min(Counter(y).values())
    taken, kept = Counter(), []
    for index in random.Random(seed).sample(range(len(y)), len(y)):
        taken[y[index]] += 1
        if taken[y[index]] <= quota:
            kept.append(index)
    return sorted(kept)
