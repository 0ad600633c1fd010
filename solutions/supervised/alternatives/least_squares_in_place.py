"""Centres its arguments in place."""


def least_squares(x, y):
    mean_x, mean_y = x.mean(), y.mean()
    x -= mean_x
    y -= mean_y
    slope = x @ y / (x @ x)
    return [mean_y - slope * mean_x, slope]
