"""Keeps its parameters in single precision, and decides with map_decision."""

import numpy as np


class BernoulliNaiveBayes:
    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.priors_ = (counts / len(y)).astype(np.float32)
        a = b = self.alpha + 1
        self.theta_ = np.array([map_estimate(X[y == label], a=a, b=b) for label in self.classes_], dtype=np.float32)
        return self

    def predict_log_proba(self, X):
        joint = bernoulli_log_likelihood(X, self.theta_) + np.log(self.priors_)
        return joint - np.logaddexp.reduce(joint, axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[map_decision(np.asarray(bernoulli_log_likelihood(X, self.theta_)), self.priors_)]
