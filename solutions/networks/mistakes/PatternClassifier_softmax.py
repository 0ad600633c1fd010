"""`forward` should return the raw logits. The softmax is applied later, by whoever needs probabilities."""

import torch
from torch import nn


class PatternClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(9, 5)

    def forward(self, X):
        return self.layer(X).softmax(dim=1)

    def load_perceptrons(self, W):
        self.layer.load_state_dict({"bias": torch.tensor(W[:, 0]), "weight": torch.tensor(W[:, 1:])})
