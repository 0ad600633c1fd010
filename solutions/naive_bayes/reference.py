import numpy as np


def misclassification_loss(y_true, y_pred):
    return np.mean(y_true != y_pred)


def squared_loss(y_true, y_pred):
    return np.mean((y_true - y_pred) ** 2)


def absolute_loss(y_true, y_pred):
    return np.mean(np.abs(y_true - y_pred))


def ml_estimate(X):
    return np.mean(X, axis=0)


def map_estimate(X, a, b):
    return (np.sum(X, axis=0) + a - 1) / (len(X) + a + b - 2)


def bernoulli_log_likelihood(X, theta):
    return X @ np.log(theta).T + np.subtract(1, X) @ np.log(np.subtract(1, theta)).T


def ml_decision(log_likelihoods):
    return np.argmax(log_likelihoods, axis=1)


def map_decision(log_likelihoods, priors):
    return np.argmax(log_likelihoods + np.log(priors), axis=1)


class BernoulliNaiveBayes:
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.priors_ = counts / len(y)
        a = b = self.alpha + 1
        self.theta_ = np.array([map_estimate(X[y == label], a=a, b=b) for label in self.classes_])
        return self

    def predict_log_proba(self, X):
        joint = bernoulli_log_likelihood(X, self.theta_) + np.log(self.priors_)
        return joint - np.logaddexp.reduce(joint, axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[np.argmax(self.predict_log_proba(X), axis=1)]
