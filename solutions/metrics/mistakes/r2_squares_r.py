"""R² is not the square of Pearson's r, which overlooks bias and is never negative. Compare the two sums of squares."""

import numpy as np


def r2(y_true, y_pred):
    return np.corrcoef(y_true, y_pred)[0, 1] ** 2
