"""Compares words as strings, in plain Python."""


def degree_kernel(A, B, degree):
    def words(row):
        return ["".join(row[start : start + degree]) for start in range(len(row) - degree + 1)]

    columns = [words(row) for row in B]
    return [[sum(map(str.__eq__, row, column)) for column in columns] for row in map(words, A)]
