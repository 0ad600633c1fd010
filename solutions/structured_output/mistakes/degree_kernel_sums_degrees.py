"""You count shorter words too. Count only words of exactly `degree` letters."""


def degree_kernel(A, B, degree):
    equal, length = A[:, None] == B, A.shape[1]
    return sum(equal[:, :, i : i + d].all(axis=2) for d in range(1, degree + 1) for i in range(length - d + 1))
