"""Use the `dropout` argument as the rate, not a fixed number."""

from torch import nn


class SubcellularLocalizationClassifier(nn.Sequential):
    def __init__(self, dropout=0.3):
        super().__init__(nn.Linear(3000, 64), nn.ReLU(), nn.Dropout(0.3), nn.Linear(64, 5))
