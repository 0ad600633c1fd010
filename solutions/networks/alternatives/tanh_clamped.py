"""Uses the ratio of exponentials, on inputs that are clamped where the curve is flat."""

import torch


def tanh(z):
    power = torch.exp(2 * z.double().clamp(-15, 15))
    return (power - 1) / (power + 1)
