import numpy as np


def confusion_matrix(y_true, y_pred, n_classes):
    matrix = np.zeros((n_classes, n_classes), dtype=int)
    np.add.at(matrix, (y_true, y_pred), 1)
    return matrix


def precision_recall_f1(y_true, y_pred, n_classes):
    def ratio(top, bottom):
        return np.divide(top, bottom, out=np.zeros(n_classes), where=bottom.astype(bool))

    matrix = np.asarray(confusion_matrix(y_true, y_pred, n_classes))
    precision = ratio(matrix.diagonal(), matrix.sum(axis=0))
    recall = ratio(matrix.diagonal(), matrix.T.sum(axis=0))
    return precision, recall, ratio(2 * precision * recall, precision + recall)


def mcc(y_true, y_pred):
    n, classes = len(y_true), {*y_true, *y_pred}
    true = np.array([np.count_nonzero(y_true == k) for k in classes])
    predicted = np.array([np.count_nonzero(y_pred == k) for k in classes])
    spread = np.sqrt(n**2 - true @ true) * np.sqrt(n**2 - predicted @ predicted)
    return (np.count_nonzero(y_true == y_pred) * n - true @ predicted) / spread if spread else 0.0


def roc_curve(y_true, scores):
    thresholds = np.append(np.inf, np.unique(scores)[::-1])
    called = scores[:, None] >= thresholds
    return called[y_true == 0].mean(axis=0), called[y_true == 1].mean(axis=0)


def auroc(y_true, scores):
    margins = scores[y_true == 1, None] - scores[y_true == 0]
    return np.mean(margins > 0) + np.mean(margins == 0) / 2


def rmse(y_true, y_pred):
    return np.sqrt(np.mean((y_true - y_pred) ** 2))


def pearson_r(y_true, y_pred):
    covariance = np.mean(y_true * y_pred) - np.mean(y_true) * np.mean(y_pred)
    return covariance / (np.std(y_true) * np.std(y_pred))


def r2(y_true, y_pred):
    return 1 - np.mean((y_true - y_pred) ** 2) / np.var(y_true)


def macro_f1(y_true, y_pred, n_classes):
    _, _, f1 = precision_recall_f1(y_true=y_true, y_pred=y_pred, n_classes=n_classes)
    return np.mean(f1)


def per_class_mcc(y_true, y_pred, n_classes):
    return np.array([mcc(y_true=np.int_(y_true == k), y_pred=np.int_(y_pred == k)) for k in range(n_classes)])


def macro_auroc(y_true, scores):
    return np.mean([auroc(np.int_(y_true == k), column) for k, column in enumerate(scores.T)])
