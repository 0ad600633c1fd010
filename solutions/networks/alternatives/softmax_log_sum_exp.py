"""Subtracts the logarithm of the denominator."""

import torch


def softmax(z):
    return torch.exp(z - torch.logsumexp(z, dim=-1, keepdim=True))
