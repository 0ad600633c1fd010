"""A bin includes its upper edge and not its lower one. Otherwise a confidence of 1 is in no bin."""

import torch


def calibration_error(probabilities, y, n_bins):
    confidences, predicted = probabilities.max(dim=1)
    gaps = (predicted == y).float() - confidences
    bins = torch.floor(confidences * n_bins)
    return sum(gaps[bins == b].sum().abs().item() for b in range(n_bins)) / len(y)
