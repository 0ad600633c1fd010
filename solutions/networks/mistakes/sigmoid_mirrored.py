"""Your curve falls where it should rise. Check the sign in the exponent."""

import torch


def sigmoid(z):
    return 1 / (1 + torch.exp(z))
