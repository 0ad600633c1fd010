"""Finds the bins from their edges, and returns a tensor."""

import torch


def calibration_error(probabilities, y, n_bins):
    confidences, predicted = probabilities.max(dim=1)
    gaps = (predicted == y).float() - confidences
    bins = torch.bucketize(confidences, torch.linspace(0, 1, n_bins + 1))
    return torch.bincount(bins, weights=gaps).abs().sum() / len(y)
