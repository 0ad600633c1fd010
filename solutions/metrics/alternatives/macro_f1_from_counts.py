"""Computes each F1 as 2 TP over the numbers of true and predicted members, in plain Python."""


def macro_f1(y_true, y_pred, n_classes):
    hits = [true for true, predicted in zip(y_true, y_pred, strict=True) if true == predicted]
    both = [*y_true, *y_pred]
    return sum(2 * hits.count(k) / both.count(k) for k in set(hits)) / n_classes
