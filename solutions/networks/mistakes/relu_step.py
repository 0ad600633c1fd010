"""That is the slope of ReLU. A positive input should come out as it is."""


def relu(z):
    return (z > 0).float()
