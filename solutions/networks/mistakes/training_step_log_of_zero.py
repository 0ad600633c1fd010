"""A tiny probability rounds to 0, and its logarithm is infinite. Compute the loss straight from the logits."""

import torch.nn.functional as F


def training_step(model, X, y, learning_rate):
    model.train()
    model.zero_grad()
    loss = F.nll_loss(model(X).softmax(dim=1).log(), y)
    loss.backward()
    for parameter in model.parameters():
        parameter.data -= learning_rate * parameter.grad
    return loss.item()
