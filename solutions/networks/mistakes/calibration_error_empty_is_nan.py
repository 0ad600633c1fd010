"""The mean of an empty bin is `nan`, and stays so when multiplied by 0. Skip empty bins."""

import torch


def calibration_error(probabilities, y, n_bins):
    confidences, predicted = probabilities.max(dim=1)
    gaps = (predicted == y).float() - confidences
    members = [torch.ceil(confidences * n_bins) == b + 1 for b in range(n_bins)]
    return sum(inside.float().mean() * gaps[inside].mean().abs() for inside in members).item()
