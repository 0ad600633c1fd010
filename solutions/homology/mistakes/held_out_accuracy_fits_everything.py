"""Your model has seen the held-out rows. Fit it to the rows in `train` only."""


def held_out_accuracy(X, y, train, held_out):
    return make_baseline().fit(X, y).score(X[held_out], y[held_out])
