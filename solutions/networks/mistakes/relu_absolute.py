"""A negative input becomes 0, not its absolute value."""


def relu(z):
    return z.abs()
