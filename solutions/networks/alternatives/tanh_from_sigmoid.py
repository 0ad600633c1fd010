"""Calls the answer to the first question."""


def tanh(z):
    return sigmoid(2 * z) - sigmoid(-2 * z)
