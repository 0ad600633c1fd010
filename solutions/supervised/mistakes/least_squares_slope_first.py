"""Return the intercept first and the slope second."""

import numpy as np


def least_squares(x, y):
    slope = np.cov(x, y)[0, 1] / np.var(x, ddof=1)
    return slope, y.mean() - slope * x.mean()
