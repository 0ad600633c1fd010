"""Holds an `nn.Sequential` with a lazy layer, drops before the ReLU, and stores a layer under two names."""

from torch import nn


class SubcellularLocalizationClassifier(nn.Module):
    def __init__(self, dropout=0.3):
        super().__init__()
        self.head = nn.Linear(64, 5)
        self.net = nn.Sequential(nn.LazyLinear(64), nn.Dropout(dropout), nn.ReLU(), self.head)

    def forward(self, X):
        return self.net(X)
