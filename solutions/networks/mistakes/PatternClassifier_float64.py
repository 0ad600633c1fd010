"""W is float64, and your layer takes over that type, so it refuses float32 input. Convert W, or use `copy_`."""

import torch
from torch import nn


class PatternClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(9, 5)

    def forward(self, X):
        return self.layer(X)

    def load_perceptrons(self, W):
        self.layer.bias.data = torch.tensor(W[:, 0])
        self.layer.weight.data = torch.tensor(W[:, 1:])
