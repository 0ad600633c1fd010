"""Call `model.train()` first. After a prediction the model is in evaluation mode, with dropout off."""

import torch.nn.functional as F


def training_step(model, X, y, learning_rate):
    model.zero_grad()
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    for parameter in model.parameters():
        parameter.data -= learning_rate * parameter.grad
    return loss.item()
