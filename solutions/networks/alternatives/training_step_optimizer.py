"""Leaves the update to PyTorch's optimizer."""

import torch
from torch import nn


def training_step(model, X, y, learning_rate):
    optimizer = torch.optim.SGD(model.train().parameters(), lr=learning_rate)
    loss = nn.CrossEntropyLoss()(model(X), y)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()
