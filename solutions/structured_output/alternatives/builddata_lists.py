"""String replacement, and plain lists."""


def builddata(X, Y):
    XZ = [list("".join(row).replace("?", letter)) for row in X for letter in "ATCG"]
    return [XZ, [1.0 if letter == true else -1.0 for true in Y for letter in "ATCG"]]
