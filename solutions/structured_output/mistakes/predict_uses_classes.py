"""`SVC.predict` gives only -1 or +1, and often -1 for all four candidates. Compare the values of
`decision_function` instead."""

from sklearn.svm import SVC


def predict(XZtrain, XZtest, Ttrain, degree):
    kernels = [degree_kernel(XZ, XZtrain, degree) for XZ in (XZtrain, XZtest)]
    svm = SVC(kernel="precomputed", C=1).fit(kernels[0], Ttrain)
    return [LETTERS[svm.predict(kernel).reshape(-1, 4).argmax(axis=1)] for kernel in kernels]
