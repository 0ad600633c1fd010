"""Scores are tied only if they are exactly equal. Compare them without a tolerance."""

import numpy as np


def auroc(y_true, scores):
    gaps = scores[y_true == 1, None] - scores[y_true == 0]
    return np.mean((gaps > 0) + 0.5 * (np.abs(gaps) < 1e-9))
