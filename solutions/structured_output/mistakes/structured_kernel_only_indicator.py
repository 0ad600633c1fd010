"""This is only the indicator of equal classes. Multiply it by `K`."""


def structured_kernel(K, y1, y2):
    return (y1[:, None] == y2).astype(float)
