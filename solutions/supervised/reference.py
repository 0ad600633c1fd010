import re

import numpy as np


def residue_share(sequence, residues):
    if not sequence:
        return 0.0
    return sum(letter in residues for letter in sequence) / len(sequence)


def least_squares(x, y):
    centred = x - x.mean()  # sums to 0, so y needs no centring
    slope = np.sum(centred * y) / np.sum(centred**2)
    return y.mean() - slope * x.mean(), slope


def nearest_neighbour(X_train, y_train, X_test):
    return np.array([y_train[np.linalg.norm(X_train - row, axis=1).argmin()] for row in X_test])


def n_terminal_hydrophobicity(sequence, window=25):
    if not sequence:
        return 0.0
    return np.mean([KYTE_DOOLITTLE.get(letter, 0.0) for letter in sequence[:window]])


def localisation_features(sequences):
    return np.array([[n_terminal_hydrophobicity(sequence), residue_share(sequence, "KR")] for sequence in sequences])


def logistic_probability(X, w):
    return 1 / (1 + np.exp(-(w[0] + X @ w[1:])))


def logistic_gradient(X, y, w, penalty):
    errors = logistic_probability(X, w) - y
    return np.append(errors.mean(), errors @ X / len(X) + penalty * w[1:])


def fit_logistic(X, y, penalty, learning_rate, steps):
    w = np.zeros(X.shape[1] + 1)
    for _ in range(steps):
        w -= learning_rate * np.array(logistic_gradient(X, y, w, penalty))
    return w


def single_location(comment):
    text = re.sub(r"\{.*?\}|Note=.*", "", comment)
    if "isoform" in text.lower():
        return None
    terms = {re.sub(r".*:|[,;].*", "", statement).strip() for statement in text.split(".")} - {""}
    return terms.pop() if len(terms) == 1 else None


def balance_classes(y, seed=0):
    rng = np.random.RandomState(seed)
    classes, sizes = np.unique(y, return_counts=True)
    kept = [rng.choice(np.flatnonzero(y == label), sizes.min(), replace=False) for label in classes]
    return np.sort(np.concatenate(kept))


def predict_class(W, X):
    return np.argmax(W[:, 0] + X @ W[:, 1:].T, axis=1)


def perceptron_epoch(W, X, y, learning_rate):
    for i, label in enumerate(y):
        inputs = np.append(1, X[i])
        targets = np.where(np.arange(len(W)) == label, 1, -1)
        moves = np.where(targets * (W @ inputs) <= 0, targets, 0)
        W = W + learning_rate * np.outer(moves, inputs)
    return W


def train_perceptrons(X, y, n_classes, epochs, learning_rate=0.1, seed=0):
    rng = np.random.RandomState(seed)
    W = rng.uniform(-0.5, 0.5, (n_classes, X.shape[1] + 1))
    history = []
    for _ in range(epochs):
        order = rng.permutation(len(X))
        W = np.array(perceptron_epoch(W, X[order], y[order], learning_rate))
        history.append(W)
    return np.array(history)


def choose_epochs(history, X_val, y_val):
    correct = np.array([np.count_nonzero(predict_class(W, X_val) == y_val) for W in history])
    return np.argmax(correct >= correct.mean()) + 1


def majority_baseline(y_train, y_test):
    labels, counts = np.unique(y_train, return_counts=True)
    return np.mean(y_test == labels[counts.argmax()])


def mean_baseline(y_train, y_test):
    return np.sqrt(np.mean((y_test - y_train.mean()) ** 2))


def accuracy_standard_error(y_true, y_pred):
    n, right = len(y_true), np.count_nonzero(y_true == y_pred)
    return np.sqrt(right * np.count_nonzero(y_true != y_pred) / n**3)
