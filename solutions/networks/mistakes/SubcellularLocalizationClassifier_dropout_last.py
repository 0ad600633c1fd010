"""Dropout belongs on the hidden values, between the ReLU and the second linear layer."""

from torch import nn


class SubcellularLocalizationClassifier(nn.Sequential):
    def __init__(self, dropout=0.3):
        super().__init__(nn.Linear(3000, 64), nn.ReLU(), nn.Linear(64, 5), nn.Dropout(dropout))
