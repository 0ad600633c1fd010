"""Divides through by the numerator, and returns lists."""

import torch


def softmax(z):
    return (1 / torch.exp(z[..., None, :] - z[..., :, None]).sum(dim=-1)).tolist()
