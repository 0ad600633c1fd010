"""`forward` should return the raw logits. The cross-entropy applies the softmax itself."""

from torch import nn


class SubcellularLocalizationClassifier(nn.Sequential):
    def __init__(self, dropout=0.3):
        super().__init__(nn.Linear(3000, 64), nn.ReLU(), nn.Dropout(dropout), nn.Linear(64, 5), nn.Softmax(dim=1))
