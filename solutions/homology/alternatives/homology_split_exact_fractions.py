"""Exact arithmetic, so that ties need no tolerance."""

from collections import Counter
from fractions import Fraction

import numpy as np


def homology_split(y, groups, fractions=(0.70, 0.15, 0.15), seed=0):
    rng, y, groups = np.random.RandomState(seed), y.tolist(), groups.tolist()
    shares, totals = [Fraction(str(fraction)) for fraction in fractions], Counter(y)
    splits, held = [[], [], []], [Counter(), Counter(), Counter()]
    for cluster in rng.permutation(sorted(set(groups))).tolist():
        members = [i for i, group in enumerate(groups) if group == cluster]
        classes = Counter(y[i] for i in members)
        deficits = [sum(shares[s] * totals[c] - held[s][c] for c in classes) / (shares[s] * len(y)) for s in range(3)]
        chosen = rng.choice([s for s in range(3) if deficits[s] == max(deficits)])
        splits[chosen] += members
        held[chosen] += classes
    return [sorted(split) for split in splits]
