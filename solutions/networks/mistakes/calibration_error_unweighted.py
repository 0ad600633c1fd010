"""Weight each bin by its share of the examples. You give all bins the same weight."""

import torch


def calibration_error(probabilities, y, n_bins):
    confidences, predicted = probabilities.max(dim=1)
    gaps = (predicted == y).float() - confidences
    bins = torch.ceil(confidences * n_bins)
    return torch.stack([gaps[bins == b].mean() for b in bins.unique()]).abs().mean().item()
