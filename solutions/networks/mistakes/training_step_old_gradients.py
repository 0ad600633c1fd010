"""`backward` adds to the gradients that are already there. Clear them first."""

import torch.nn.functional as F


def training_step(model, X, y, learning_rate):
    model.train()
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    for parameter in model.parameters():
        parameter.data -= learning_rate * parameter.grad
    return loss.item()
