"""Without `kernel="precomputed"`, the SVM takes your kernel matrix for features, and applies its own kernel to them."""

from sklearn.svm import SVC


def predict(XZtrain, XZtest, Ttrain, degree):
    kernels = [degree_kernel(XZ, XZtrain, degree) for XZ in (XZtrain, XZtest)]
    svm = SVC(C=1).fit(kernels[0], Ttrain)
    return [LETTERS[svm.decision_function(kernel).reshape(-1, 4).argmax(axis=1)] for kernel in kernels]
