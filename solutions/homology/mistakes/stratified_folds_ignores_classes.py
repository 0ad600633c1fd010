"""Your folds are random, but not stratified. Deal out the members of one class after another."""

import numpy as np


def stratified_folds(y, k, seed=0):
    return np.random.RandomState(seed).permutation(len(y)) % k
