"""Calls the answer to the first question."""

import torch


def tanh(z):
    return 2 * torch.as_tensor(sigmoid(2 * z)) - 1
