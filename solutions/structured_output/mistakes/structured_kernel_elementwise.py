"""`y1 == y2` compares the classes position by position. You need every pair: make `y1` a column first."""


def structured_kernel(K, y1, y2):
    return K * (y1 == y2)
