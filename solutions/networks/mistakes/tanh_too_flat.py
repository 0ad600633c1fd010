"""Your curve is too flat: the sigmoid's input must be doubled, as well as its output."""

import torch


def tanh(z):
    return 2 / (1 + torch.exp(-z)) - 1
