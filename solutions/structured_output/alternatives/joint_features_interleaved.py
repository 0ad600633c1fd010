"""Keeps the copies of one feature together, instead of the features of one class."""


def joint_features(features, y, n_classes):
    return [
        [value * (label == k) for value in row for k in range(n_classes)]
        for row, label in zip(features, y, strict=True)
    ]
