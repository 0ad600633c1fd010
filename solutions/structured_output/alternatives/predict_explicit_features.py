"""A linear SVM on one feature for each word at each position, with the rows reversed and ties to the last letter."""

from sklearn.feature_extraction import DictVectorizer
from sklearn.svm import SVC


def predict(XZtrain, XZtest, Ttrain, degree):
    def words(XZ):
        return [{str(i): "".join(row[i : i + degree]) for i in range(len(row) - degree + 1)} for row in XZ]

    vectorizer = DictVectorizer(sparse=False).fit(words(XZtrain))
    train, test = vectorizer.transform(words(XZtrain)), vectorizer.transform(words(XZtest))
    svm = SVC(kernel="linear").fit(train[::-1], Ttrain[::-1])
    values = [svm.decision_function(features).reshape(-1, 4) for features in (train, test)]
    return [["GCTA"[row[::-1].argmax()] for row in part] for part in values]
