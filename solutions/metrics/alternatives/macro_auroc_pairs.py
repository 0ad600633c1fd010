"""Counts the pairs of each class in plain loops."""


def macro_auroc(y_true, scores):
    areas = []
    for k in range(len(scores[0])):
        pairs = [(a > b) + (a == b) / 2 for a in scores[y_true == k, k] for b in scores[y_true != k, k]]
        areas.append(sum(pairs) / len(pairs))
    return float(sum(areas) / len(areas))
