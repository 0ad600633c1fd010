"""Is an `nn.Sequential`, and replaces its parameters when it loads."""

import torch
from torch import nn


class PatternClassifier(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Flatten(), nn.Linear(9, 5))

    def load_perceptrons(self, W):
        W = torch.from_numpy(W).float()
        self[1].bias, self[1].weight = nn.Parameter(W[:, 0]), nn.Parameter(W[:, 1:])
        return self
