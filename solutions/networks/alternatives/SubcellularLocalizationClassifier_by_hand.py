"""Keeps transposed matrices as bare parameters, and draws its own dropout mask."""

import torch
from torch import nn


class SubcellularLocalizationClassifier(nn.Module):
    def __init__(self, dropout=0.3):
        super().__init__()
        self.keep = 1 - dropout
        self.A1, self.b1 = nn.Parameter(torch.randn(3000, 64) / 55), nn.Parameter(torch.zeros(1, 64))
        self.A2, self.b2 = nn.Parameter(torch.randn(64, 5) / 8), nn.Parameter(torch.zeros(1, 5))

    def forward(self, X):
        hidden = (X @ self.A1 + self.b1).clamp(min=0)
        if self.training:
            hidden = hidden * (torch.rand_like(hidden) < self.keep) / self.keep
        return hidden @ self.A2 + self.b2
