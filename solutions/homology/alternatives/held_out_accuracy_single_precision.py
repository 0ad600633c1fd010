"""Sorts the rows, and fits in single precision."""

import numpy as np


def held_out_accuracy(X, y, train, held_out):
    train.sort()
    model = make_baseline().fit(X[train].astype(np.float32), y[train])
    return np.mean(model.classes_[model.predict_proba(X[held_out]).argmax(axis=1)] == y[held_out], dtype=np.float32)
