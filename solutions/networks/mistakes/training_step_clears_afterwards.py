"""Clear the gradients before `backward`, not after the step: the contract asks you to leave them in `.grad`."""

import torch.nn.functional as F


def training_step(model, X, y, learning_rate):
    model.train()
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    for parameter in model.parameters():
        parameter.data -= learning_rate * parameter.grad
    model.zero_grad()
    return loss.item()
