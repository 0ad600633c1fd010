"""For a z far from 0, one of the exponentials overflows and inf / inf is nan. Use the form with the sigmoid."""

import torch


def tanh(z):
    return (torch.exp(z) - torch.exp(-z)) / (torch.exp(z) + torch.exp(-z))
