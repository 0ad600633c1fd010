"""You overwrite the caller's tensor. Build a new one."""


def relu(z):
    z[z < 0] = 0
    return z
