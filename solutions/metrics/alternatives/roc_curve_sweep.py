"""One sweep over the sorted examples, in plain Python."""

from itertools import groupby


def roc_curve(y_true, scores):
    negatives, positives = [0], [0]
    for _, tied in groupby(sorted(zip(scores, y_true, strict=True), reverse=True), key=lambda pair: pair[0]):
        labels = [label for _, label in tied]
        negatives.append(negatives[-1] + labels.count(0))
        positives.append(positives[-1] + labels.count(1))
    return [[count / counts[-1] for count in counts] for counts in (negatives, positives)]
