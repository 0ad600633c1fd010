"""Counts in plain Python, and takes the largest of tied labels."""


def majority_baseline(y_train, y_test):
    labels = list(y_train)
    return list(y_test).count(max(labels, key=lambda label: (labels.count(label), label))) / len(y_test)
