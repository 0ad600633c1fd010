"""Subtract the means from x and y before you multiply. Without that, the slope is that of a line through the origin."""


def least_squares(x, y):
    slope = x @ y / (x @ x)
    return y.mean() - slope * x.mean(), slope
