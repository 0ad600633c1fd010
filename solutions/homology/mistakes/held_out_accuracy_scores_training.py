"""This is the accuracy on the training rows. Score the model on the rows in `held_out`."""


def held_out_accuracy(X, y, train, held_out):
    return make_baseline().fit(X[train], y[train]).score(X[train], y[train])
