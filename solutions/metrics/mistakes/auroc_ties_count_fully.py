"""A positive and a negative with the same score count as half a pair in the right order. You count them as a whole."""

import numpy as np


def auroc(y_true, scores):
    return np.mean(scores[y_true == 1, None] >= scores[y_true == 0])
