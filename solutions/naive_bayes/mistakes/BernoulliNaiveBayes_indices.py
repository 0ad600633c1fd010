"""Your predict returns column numbers. Look them up in classes_ to get the labels."""

import numpy as np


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
        return np.argmax(self.predict_log_proba(X), axis=1)
