"""The biases are the first column of W, not the last."""

import torch
from torch import nn


class PatternClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(9, 5)

    def forward(self, X):
        return self.layer(X)

    def load_perceptrons(self, W):
        self.layer.load_state_dict({"bias": torch.tensor(W[:, -1]), "weight": torch.tensor(W[:, :-1])})
