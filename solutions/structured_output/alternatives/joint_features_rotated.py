"""Stands for the classes by orthonormal vectors that are not one-hot, in single precision."""

import numpy as np


def joint_features(features, y, n_classes):
    reflection = np.eye(n_classes) - 2 / n_classes
    return np.einsum("nc,nd->ncd", reflection[y], features).reshape(len(y), -1).astype(np.float32)
