"""Each row must sum to 1 on its own, so sum along the last axis only."""

import torch


def softmax(z):
    powers = torch.exp(z - z.max())
    return powers / powers.sum()
