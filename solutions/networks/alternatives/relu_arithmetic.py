"""Averages z and its absolute value, and returns a NumPy array."""


def relu(z):
    return ((z + z.abs()) / 2).numpy()
