"""Your last slices run past the end of the sequence, so words that are too short count too. Stop at L - degree."""


def degree_kernel(A, B, degree):
    equal = A[:, None] == B
    return sum(equal[:, :, start : start + degree].all(axis=2) for start in range(A.shape[1]))
