"""Stands alone, in plain Python with lists and its own log-sum-exp."""

import math


class BernoulliNaiveBayes:
    def __init__(self, alpha=1):
        self.pseudo_count = alpha

    def fit(self, X, y):
        emails = {}
        for n, label in enumerate(y.tolist()):
            emails.setdefault(label, []).append(X[n].tolist())
        self.classes_ = sorted(emails)
        self.priors_ = [len(emails[label]) / len(y) for label in self.classes_]
        self.theta_ = [[self._smooth(word) for word in zip(*emails[label], strict=True)] for label in self.classes_]
        return self

    def _smooth(self, word):
        return (sum(word) + self.pseudo_count) / (len(word) + 2 * self.pseudo_count)

    def _log_posteriors(self, email):
        joint = [
            math.log(prior) + sum(math.log(p if email[d] else 1 - p) for d, p in enumerate(self.theta_[k]))
            for k, prior in enumerate(self.priors_)
        ]
        evidence = max(joint) + math.log(sum(math.exp(value - max(joint)) for value in joint))
        return [value - evidence for value in joint]

    def predict_log_proba(self, X):
        return [self._log_posteriors(email) for email in X.tolist()]

    def predict(self, X):
        return [self.classes_[row.index(max(row))] for row in self.predict_log_proba(X)]
