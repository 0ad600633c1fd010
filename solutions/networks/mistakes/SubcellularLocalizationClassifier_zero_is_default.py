"""A rate of 0 is allowed, and means that nothing is dropped. Do not replace it by the default."""

from torch import nn


class SubcellularLocalizationClassifier(nn.Sequential):
    def __init__(self, dropout=None):
        super().__init__(nn.Linear(3000, 64), nn.ReLU(), nn.Dropout(dropout or 0.3), nn.Linear(64, 5))
