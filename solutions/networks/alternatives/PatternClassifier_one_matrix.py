"""Keeps biases and weights in a single parameter."""

import torch
from torch import nn


class PatternClassifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.W = nn.Parameter(torch.rand(5, 10) - 0.5)

    def forward(self, X):
        return self.W[:, 0] + X @ self.W[:, 1:].T

    def load_perceptrons(self, W):
        self.W.data = torch.tensor(W, dtype=torch.float32)
