"""For a large z, exp(z) overflows and inf / inf is nan. Choose a form that never divides one huge number by another."""

import torch


def sigmoid(z):
    return torch.exp(z) / (1 + torch.exp(z))
