"""Compare a bin's accuracy with its mean confidence. You take the absolute gap of each example on its own."""


def calibration_error(probabilities, y, n_bins):
    confidences, predicted = probabilities.max(dim=1)
    gaps = (predicted == y).float() - confidences
    return gaps.abs().mean().item()
