"""A word has two outcomes, present and absent, and each gets alpha pseudo-counts. Check the denominator of theta_."""

import numpy as np


class BernoulliNaiveBayes:
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.priors_ = counts / len(y)
        self.theta_ = np.array(
            [
                (X[y == label].sum(axis=0) + self.alpha) / (np.sum(y == label) + len(counts) * self.alpha)
                for label in self.classes_
            ]
        )
        return self

    def predict_log_proba(self, X):
        joint = bernoulli_log_likelihood(X, self.theta_) + np.log(self.priors_)
        return joint - np.logaddexp.reduce(joint, axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[np.argmax(self.predict_log_proba(X), axis=1)]
