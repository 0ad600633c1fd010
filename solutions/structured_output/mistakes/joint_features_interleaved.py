"""Your columns are grouped by feature. They should be grouped by class, with the D features of a block side by side."""

import numpy as np


def joint_features(features, y, n_classes):
    return (features[:, :, None] * np.eye(n_classes)[y][:, None, :]).reshape(len(y), -1)
