"""You compare candidates of different sequences. Those of one sequence are consecutive, so reshape the decision values
to four columns, not four rows."""

from sklearn.svm import SVC


def predict(XZtrain, XZtest, Ttrain, degree):
    kernels = [degree_kernel(XZ, XZtrain, degree) for XZ in (XZtrain, XZtest)]
    svm = SVC(kernel="precomputed", C=1).fit(kernels[0], Ttrain)
    return [LETTERS[svm.decision_function(kernel).reshape(4, -1).argmax(axis=0)] for kernel in kernels]
