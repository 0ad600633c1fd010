"""A Kronecker product for each row, in single precision."""

import numpy as np


def joint_features(features, y, n_classes):
    return [np.kron(np.eye(n_classes)[label], row).astype(np.float32) for row, label in zip(features, y, strict=True)]
