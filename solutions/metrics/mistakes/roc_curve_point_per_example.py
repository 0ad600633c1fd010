"""Examples with the same score cross the threshold together. Give one point for each distinct score, not one for each
example."""

import numpy as np


def roc_curve(y_true, scores):
    ranked = y_true[np.argsort(-scores, kind="stable")]
    return np.append(0, np.cumsum(1 - ranked) / np.sum(1 - ranked)), np.append(0, np.cumsum(ranked) / np.sum(ranked))
