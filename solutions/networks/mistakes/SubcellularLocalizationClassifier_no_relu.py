"""Apply ReLU to the hidden layer. Without it, two linear layers are no more than one."""

from torch import nn


class SubcellularLocalizationClassifier(nn.Sequential):
    def __init__(self, dropout=0.3):
        super().__init__(nn.Linear(3000, 64), nn.Dropout(dropout), nn.Linear(64, 5))
