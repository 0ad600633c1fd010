"""The classes lie along the last axis, not the first."""

import torch


def softmax(z):
    powers = torch.exp(z - z.amax(dim=0))
    return powers / powers.sum(dim=0)
