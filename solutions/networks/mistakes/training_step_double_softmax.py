"""`F.cross_entropy` takes logits and applies the softmax itself, so yours is applied twice."""

import torch.nn.functional as F


def training_step(model, X, y, learning_rate):
    model.train()
    model.zero_grad()
    loss = F.cross_entropy(model(X).softmax(dim=1), y)
    loss.backward()
    for parameter in model.parameters():
        parameter.data -= learning_rate * parameter.grad
    return loss.item()
