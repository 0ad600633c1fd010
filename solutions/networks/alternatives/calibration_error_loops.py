"""Fills the bins in plain Python."""


def calibration_error(probabilities, y, n_bins):
    error = 0
    for b in range(n_bins):
        pairs = zip(probabilities.tolist(), y.tolist(), strict=True)
        inside = [
            (max(row), row[label] == max(row)) for row, label in pairs if b / n_bins < max(row) <= (b + 1) / n_bins
        ]
        if inside:
            confidence, accuracy = (sum(column) / len(inside) for column in zip(*inside, strict=True))
            error += len(inside) / len(y) * abs(accuracy - confidence)
    return error
