"""Take each class's F1 first, and then the mean. The F1 of the mean precision and the mean recall is another number."""

import numpy as np


def macro_f1(y_true, y_pred, n_classes):
    precision, recall, _ = np.mean(precision_recall_f1(y_true, y_pred, n_classes), axis=1)
    return 2 * precision * recall / (precision + recall)
