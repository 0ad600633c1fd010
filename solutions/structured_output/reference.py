import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.svm import SVC


def builddata(X, Y):
    XZ = [np.where(row == "?", letter, row) for row in X for letter in LETTERS]
    T = [1 if letter == true else -1 for true in Y for letter in LETTERS]
    return np.array(XZ), np.array(T)


def degree_kernel(A, B, degree):
    kernel = np.zeros((len(A), len(B)), dtype=np.int16)
    for words in sliding_window_view(np.vstack([A, B]).T, degree, axis=0):
        # Small integers compare many times faster than text, and there are only 4**6 words.
        texts = np.ascontiguousarray(words, dtype="U1").view(f"U{degree}").ravel()
        codes = np.unique(texts, return_inverse=True)[1].astype(np.int16)
        kernel += codes[: len(A), None] == codes[len(A) :]
    return kernel


def predict(XZtrain, XZtest, Ttrain, degree):
    kernels = [degree_kernel(XZ, XZtrain, degree) for XZ in (XZtrain, XZtest)]
    svm = SVC(kernel="precomputed", C=1).fit(kernels[0], Ttrain)
    values = [svm.decision_function(kernel).reshape(len(kernel) // 4, 4) for kernel in kernels]
    return tuple(LETTERS[part.argmax(axis=1)] for part in values)


def structured_kernel(K, y1, y2):
    return K * (y1[:, None] == y2)


def joint_features(features, y, n_classes):
    return np.hstack([features * (y[:, None] == block) for block in range(n_classes)])


def psi_products(K, y, n_classes):
    one_hot = np.eye(n_classes)
    differences = one_hot[y, None] - one_hot
    return np.einsum("nm,nac,mbc->namb", K, differences, differences)


def viterbi(x, w):
    labels = np.array([-1, 1])
    local = np.outer(w[: len(x)] * x, labels)
    best, best_previous = local[0], []
    for i, coupling in enumerate(w[len(x) :], start=1):
        scores = best[:, None] + coupling * np.where(labels[:, None] == labels, 2, -2) + local[i]
        best_previous.append(scores.argmax(axis=0))
        best = scores.max(axis=0)
    path = [best.argmax()]
    for previous in reversed(best_previous):
        path.append(previous[path[-1]])
    return labels[path[::-1]]
