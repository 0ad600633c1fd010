"""A shifted softmax in single precision that returns nested lists."""

import numpy as np


def e_step(X, weights, means, covariances):
    densities = [gaussian_log_density(X, means[k], covariances[k]) for k in range(len(weights))]
    joint = np.transpose(densities) + np.log(weights)
    joint = joint.astype(np.float32)
    shares = np.exp(joint - joint.max(axis=1, keepdims=True))
    return (shares / shares.sum(axis=1, keepdims=True)).tolist()
