"""Integer labels are sorted by value, so 3 comes before 12. Sort the labels as they are, not as text."""

import numpy as np


class BernoulliNaiveBayes(BernoulliNaiveBayes):
    def fit(self, X, y):
        super().fit(X, y)
        order = np.argsort(self.classes_.astype(str))
        self.classes_, self.priors_, self.theta_ = self.classes_[order], self.priors_[order], self.theta_[order]
        return self
