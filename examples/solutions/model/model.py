import numpy as np


def predict(points):
    return points @ np.load("weights.npy") > 0
