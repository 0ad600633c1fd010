def predict(points):
    """An array with True for each row of class 1, from the weights in weights.npy."""
    raise NotImplementedError
