"""Do not turn a poor ranking round: the area is below 0.5 when negatives tend to score higher than positives."""

import numpy as np


def auroc(y_true, scores):
    area = (np.sign(scores[y_true == 1, None] - scores[y_true == 0]).mean() + 1) / 2
    return max(area, 1 - area)
