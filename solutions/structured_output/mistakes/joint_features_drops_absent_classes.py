"""You make blocks only for the classes that occur. Make `n_classes` of them."""

import numpy as np


def joint_features(features, y, n_classes):
    return np.hstack([features * (y[:, None] == block) for block in np.unique(y)])
